#include "formats/onnx/converter.h"

#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "base/limits.h"
#include "formats/onnx/ordering.h"
#include "formats/onnx/support.h"

namespace tensorlane::onnx {
namespace {

// Functions that call each other can multiply the slots and the names of a file.
constexpr double kStepsPerName = 512;

const NamedAttribute* find_named(const std::vector<NamedAttribute>& attributes, std::string_view name) {
  charge_work(static_cast<double>(attributes.size()) * static_cast<double>(1 + name.size()));
  const auto found = std::ranges::find(attributes, name, &NamedAttribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

// An attribute that refers to one which the call does not have is left out.
std::vector<NamedAttribute> resolve_attributes(const proto::Node& node, const Block& block) {
  charge_work(kStepsPerName * static_cast<double>(node.attributes.size()));
  std::vector<NamedAttribute> resolved;
  for (const proto::Attribute& attribute : node.attributes) {
    if (attribute.reference.empty()) {
      resolved.push_back({attribute.name, &attribute});
    } else if (const NamedAttribute* given = find_named(*block.attributes, attribute.reference)) {
      resolved.push_back({attribute.name, given->value});
    }
  }
  return resolved;
}

std::vector<Slot> present(std::vector<Slot> slots) {
  std::erase(slots, kOmitted);
  return slots;
}

}  // namespace

void Converter::convert_model() {
  const std::vector<NamedAttribute> none;
  Block block{add_function(), &model_.opsets, &none};
  for (const proto::ValueInfo& input : model_.graph.inputs) {
    if (block.names.contains(input.name)) malformed("There are two inputs named ", quote(input.name));
    const Binding binding = block.names[input.name] = add_input(block);
    listings_[0].names[binding.slot] = input.name;
  }
  for (const Binding output : convert_graph(block, model_.graph)) {
    if (output.is_sequence || output.slot == kOmitted) unsupported("Only tensors are supported as a model's outputs");
    output.append_to(function_of(block).outputs);
  }
}

size_t Converter::add_function() {
  listings_.emplace_back();
  program_.functions.emplace_back();
  return listings_.size() - 1;
}

Block Converter::add_subgraph(Block& outer) {
  return {add_function(), outer.opsets, outer.attributes, outer.depth + 1, &outer};
}

Binding Converter::add_slots(const Block& block, bool is_sequence, std::string_view name) {
  charge_work(kStepsPerName);
  std::vector<ConstantTensor>& slots = function_of(block).constants;
  const Binding binding{slots.size(), is_sequence};
  slots.resize(slots.size() + (is_sequence ? 2 : 1));
  listings_[block.function].names.resize(slots.size(), name);
  return binding;
}

Binding Converter::add_input(const Block& block, bool is_sequence) {
  const Binding binding = add_slots(block, is_sequence);
  binding.append_to(function_of(block).inputs);
  return binding;
}

Binding Converter::add_constant(const Block& block, const ConstantTensor& constant) {
  const Binding binding = add_slots(block, false);
  function_of(block).constants[binding.slot] = constant;
  return binding;
}

Binding Converter::add_constant(const Block& block, const TensorType& type, const Ints& values) {
  const Tensor tensor = values.empty() ? Tensor::zeros(type) : Tensor::of_integers(type, values);
  return add_constant(block, {type, std::make_shared<const Constant>(tensor.bytes)});
}

void Converter::add_step(const Block& block, Step step) {
  function_of(block).instructions.push_back({present(step.inputs), present(step.outputs)});
  listings_[block.function].steps.push_back(std::move(step));
}

Binding Converter::add_helper(const Block& block, const Step& parent, const Lowering& lowering,
                              const Bindings& inputs) {
  Step step{&lowering, parent.node, kNewestOpset};
  for (const Binding input : inputs) input.append_to(step.inputs);
  const Binding result = add_slots(block, lowering.has(Lowering::kGivesSequence));
  result.append_to(step.outputs);
  add_step(block, std::move(step));
  return result;
}

Binding Converter::add_helper(const Block& block, const Step& parent, const char* type, const Bindings& inputs) {
  return add_helper(block, parent, *find_lowering("", type), inputs);
}

// A constant of an outer block stays a constant, so that a subgraph's weights are packed like any others.
Binding Converter::look_up(Block& block, std::string_view name) {
  charge_work(kStepsPerName + static_cast<double>(name.size()));
  if (name.empty()) return {};
  if (const auto found = block.names.find(name); found != block.names.end()) return found->second;
  if (block.outer == nullptr) malformed("nothing gives ", quote(name), " a value");
  const Binding outer = look_up(*block.outer, name);
  if (outer.slot == kOmitted) return outer;
  if (const ConstantTensor constant = function_of(*block.outer).constants[outer.slot])
    return block.names[name] = add_constant(block, constant);
  outer.append_to(block.captures);
  return block.names[name] = add_input(block, outer.is_sequence);
}

Bindings Converter::convert_graph(Block& block, const proto::Graph& graph) {
  if (block.depth > kMaxCallDepth)
    fail(ErrorCode::kLimitExceeded, "subgraphs and functions nest more than ", kMaxCallDepth, " deep");
  for (const proto::Tensor& initializer : graph.initializers)
    block.names[initializer.name] = add_constant(block, tensors_.read(initializer));
  for (const proto::Node* node : sorted_nodes(graph)) {
    if (++node_count_ > kMaxOperators)
      fail(ErrorCode::kLimitExceeded, "the model is over the limit of ", kMaxOperators, " operators");
    located(label_of(*node), [&] { convert_node(block, *node); });
  }
  Bindings outputs;
  for (const proto::ValueInfo& output : graph.outputs) outputs.push_back(look_up(block, output.name));
  return outputs;
}

void Converter::convert_node(Block& block, const proto::Node& node) {
  Step step{nullptr, &node, opset_of(node.op.domain, *block.opsets, model_), resolve_attributes(node, block)};
  Bindings inputs;
  for (const std::string_view name : node.inputs) inputs.push_back(look_up(block, name));
  const proto::Function* function = find_function(model_, node);
  const Bindings outputs = function != nullptr ? inline_function(block, *function, step, inputs)
                                               : convert_operator(block, std::move(step), inputs);
  if (outputs.size() < node.outputs.size())
    malformed("it gives ", outputs.size(), " output(s), but the file lists ", node.outputs.size());
  for (size_t i = 0; i < node.outputs.size(); ++i) block.names[node.outputs[i]] = outputs[i];
}

Bindings Converter::convert_operator(Block& block, Step step, const Bindings& inputs) {
  const proto::Node& node = *step.node;
  const Binding first = inputs.empty() ? Binding() : inputs[0];
  if (!objection_to(node, step.opset)) {
    step.lowering = find_lowering(node.op.domain, node.op.type);
    const std::string_view type = node.op.domain.empty() ? node.op.type : "";
    if (type == "If") return convert_if(block, std::move(step), inputs);
    if (type == "Loop") return convert_loop(block, std::move(step), inputs);
    if (type == "Scan") return convert_scan(block, std::move(step), inputs);
    if (type == "SequenceMap") return convert_sequence_map(block, std::move(step), inputs);
    if (type == "Constant") {
      if (step.attributes.size() != 1) malformed("it must have one attribute");
      return {add_constant(block, tensors_.read(*step.attributes[0].value))};
    }
    // An optional value is the value itself, or an omitted one. So whether it is there must be known here.
    if (type == "OptionalHasElement")
      return {add_constant(block, {DType::kBool, {}}, {first.slot == kOmitted ? 0 : 1})};
    if (step.lowering == nullptr) return {first};
  }
  return add_instruction(block, std::move(step), inputs);
}

Bindings Converter::add_instruction(const Block& block, Step step, const Bindings& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (step.lowering != nullptr && inputs[i].is_sequence != (i == 0 && step.lowering->has(Lowering::kReadsSequence)))
      malformed("input ", i, inputs[i].is_sequence ? " cannot" : " must", " be a sequence");
    inputs[i].append_to(step.inputs);
  }
  for (const auto& [name, attribute] : step.attributes) {
    if (attribute->tensor) step.tensor = tensors_.read(*attribute);
    program_.has_state |= name == "seed" && step.lowering != nullptr && step.lowering->has(Lowering::kRandom);
  }
  Bindings outputs;
  for (const std::string_view name : step.node->outputs) {
    const bool is_sequence = step.lowering != nullptr && step.lowering->has(Lowering::kGivesSequence);
    outputs.emplace_back(name.empty() ? Binding() : add_slots(block, is_sequence, name)).append_to(step.outputs);
  }
  add_step(block, std::move(step));
  return outputs;
}

Bindings Converter::inline_function(const Block& caller, const proto::Function& function, const Step& step,
                                    const Bindings& inputs) {
  const std::vector<proto::ValueInfo>& parameters = function.body.inputs;
  if (inputs.size() > parameters.size()) malformed("it takes ", parameters.size(), " input(s), not ", inputs.size());
  charge_work(kStepsPerName * static_cast<double>(function.defaults.size() + parameters.size()));
  // The first attribute of a name is the one that is found.
  std::vector<NamedAttribute> attributes = step.attributes;
  for (const proto::Attribute& attribute : function.defaults) attributes.push_back({attribute.name, &attribute});
  Block block{caller.function, &function.opsets, &attributes, caller.depth + 1};
  for (size_t i = 0; i < parameters.size(); ++i)
    block.names[parameters[i].name] = i < inputs.size() ? inputs[i] : Binding();
  return convert_graph(block, function.body);
}

}  // namespace tensorlane::onnx
