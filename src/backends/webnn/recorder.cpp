#include "backends/webnn/recorder.h"

#include "base/error.h"

namespace tensorlane::webnn {
namespace {

Json descriptor(const TensorType& type) {
  if (type.count() == 0) unsupported("WebNN has no empty tensors");
  return Json::object({{"dataType", data_type_name(type.dtype())}, {"shape", type.shape}});
}

Json binding(std::string_view name, size_t index, const TensorType& type) {
  return Json::object({{"name", name}, {"index", index}, {"descriptor", descriptor(type)}});
}

}  // namespace

std::string_view data_type_name(DType dtype) {
  // Our 4-bit integers take a byte each.
  if (dtype == DType::kBool || dtype == DType::kUint4) return "uint8";
  return name_of(dtype == DType::kInt4 ? DType::kInt8 : dtype);
}

Recorder::Recorder(const Graph& graph, const Limits& limits)
    : graph_(graph), limits_(limits), operands_(graph.values.size()), input_indices_(graph.values.size()) {
  for (size_t i = 0; i < graph.inputs.size(); ++i) input_indices_[graph.inputs[i].id()] = i;
}

Json Recorder::checked(std::string_view method, const Named& named) const {
  const auto& [name, operand] = named;
  if (!limits_.accepts(method, name, data_type_name(operand.dtype), operand.rank)) {
    unsupported("this context's ", method, " does not take ", operand.dtype, " of rank ", operand.rank,
                name.empty() ? "" : " as its ", name);
  }
  return operand.json();
}

void Recorder::check_sizes(const Node& node) const {
  for (const Values* list : {&node.inputs, &node.outputs}) {
    for (const Value value : *list) {
      if (static_cast<double>(value.type().byte_size()) <= limits_.max_tensor_bytes) continue;
      unsupported(value.type(), " is over this context's maxTensorByteLength of ",
                  static_cast<int64_t>(limits_.max_tensor_bytes));
    }
  }
}

Operand Recorder::record(std::string_view method, const Json& arguments, DType dtype, size_t rank) {
  calls_.push_back(Json::object({{"method", method}, {"args", arguments}}));
  return {calls_.size() - 1, dtype, rank};
}

Operand Recorder::call(std::string_view method, std::initializer_list<Named> operands,
                       std::initializer_list<Json> rest) {
  Json arguments = Json::array();
  for (const Named& named : operands) arguments.push(checked(method, named));
  for (const Json& argument : rest) arguments.push(argument);
  return record(method, arguments, operands.begin()->operand.dtype, operands.begin()->operand.rank);
}

Operand Recorder::constant(const ConstantTensor& constant) {
  const Json data = Json::object({{"$constant", constants_.size()}});
  constants_.push_back(constant.data);
  const Operand operand = record("constant", Json::array({descriptor(constant.type), data}), constant.type.dtype(),
                                 constant.type.shape.size());
  checked("constant", {"", operand});
  return operand;
}

// Inputs are declared when they are first used, since WebNN refuses to be given one that the graph does not read.
Operand Recorder::get(Value value) {
  std::optional<Operand>& operand = operands_[value.id()];
  if (operand) return *operand;
  if (value.is_constant()) return operand.emplace(constant(value.constant()));
  const size_t index = input_indices_[value.id()];
  const std::string name = text("input", index);
  const Operand input = record("input", Json::array({name, descriptor(value.type())}), value.dtype(), value.rank());
  checked("input", {"", input});
  inputs_.push(binding(name, index, value.type()));
  return operand.emplace(input);
}

void Recorder::finish(DevicePlan& plan) {
  Json outputs = Json::array();
  // This marks each value that is an input, or is read by a node.
  std::vector<bool> is_taken(graph_.values.size());
  for (const Value input : graph_.inputs) is_taken[input.id()] = true;
  for (const Node& node : graph_.nodes) {
    for (const Value input : node.inputs) is_taken[input.id()] = true;
  }
  // This marks each call whose result is already an output. Each output adds at most two calls.
  std::vector<bool> is_named(calls_.size() + 2 * graph_.outputs.size());
  for (size_t index = 0; index < graph_.outputs.size(); ++index) {
    const Value output = graph_.outputs[index];
    Operand operand = get(output);
    // An output must be computed, and must have only one name. Chromium crashes if it fuses one into its reader,
    // which it may also have once transposes have cancelled.
    if (output.is_constant() || is_taken[output.id()] || channels_first() || is_named[operand.call])
      operand = call("reshape", {{"input", operand}}, {output.shape()});
    Json entry = binding(text("output", index), index, output.type());
    entry.set("operand", checked("output", {"", operand}));
    outputs.push(entry);
    is_named[operand.call] = true;
  }
  if (graph_.outputs.empty()) unsupported("there is nothing to compute");
  plan.commands = Json::object({{"calls", calls_}, {"inputs", inputs_}, {"outputs", outputs}});
  plan.constants = std::move(constants_);
}

}  // namespace tensorlane::webnn
