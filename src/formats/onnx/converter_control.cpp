// Converts the nodes that have subgraphs. operators/control_flow.cpp lowers the instructions that they become.
#include <utility>

#include "formats/onnx/converter.h"
#include "formats/onnx/operators/control_flow.h"

namespace tensorlane::onnx {
namespace {

const proto::Graph& subgraph_of(const Step& step, const char* name) {
  const proto::Attribute* attribute = step.find(name);
  if (attribute == nullptr || !attribute->graph) malformed("the subgraph ", name, " is missing");
  return *attribute->graph;
}

Binding require_value(Binding binding) {
  if (binding.slot == kOmitted) unsupported("an empty optional value cannot be passed into or out of a subgraph");
  return binding;
}

Binding require_tensor(Binding binding) {
  if (require_value(binding).is_sequence) malformed("a sequence is where a tensor must be");
  return binding;
}

void require_alike(Binding a, Binding b) {
  if (require_value(a).is_sequence != require_value(b).is_sequence) malformed("a sequence and a tensor are mixed");
}

// What a loop gives for a scan output if its body never runs. Only the file's declaration can say.
TensorType empty_stack_of(const proto::ValueInfo& item) {
  Shape shape{0};
  for (const int64_t size : item.shape.value_or(Shape())) shape.push_back(std::max<int64_t>(size, 0));
  return {item.data_type == 0 ? DType::kFloat32 : dtype_of(item.data_type), shape};
}

}  // namespace

// Builds the two functions of a loop. What it carries is the counter, the trip count and the condition; the states; the
// stacks, in which scan outputs are collected; the values that it scans; and the outer values that the body reads.
// The instruction's inputs are the same, but for the counter. Call the methods in their order here.
class Converter::LoopBody {
 public:
  LoopBody(Converter& converter, Block& outer, Step step, Binding trip_count, Binding condition)
      : block(converter.add_subgraph(outer)),
        counter(converter.add_input(block)),
        converter_(converter),
        limit_(converter.add_input(block)),
        condition_(converter.add_input(block)),
        step_(std::move(step)) {
    for (const Binding operand : {trip_count, condition}) {
      step_.inputs.push_back(operand.slot == kOmitted ? kOmitted : require_tensor(operand).slot);
    }
    step_.groups = {0, 0, 0};
  }

  Binding condition() const { return condition_; }

  Binding carry(Binding first) { return states_.emplace_back(pass(first, 0)); }
  void stack(const proto::ValueInfo& item) {
    stacks_.push_back(pass(converter_.add_constant(*block.outer, empty_stack_of(item), {}), 1));
  }
  Binding scan(Binding value) { return pass(value, 2); }

  Binding helper(const char* type, const Bindings& inputs) { return converter_.add_helper(block, step_, type, inputs); }
  // The counter and the condition are scalars, but a body may declare them as lists of one.
  Binding with_rank(Binding single, int64_t rank) {
    return helper("Reshape", {single, converter_.add_constant(block, {DType::kInt64, {rank}}, Ints(rank, 1))});
  }

  // `results` has the next states, and then an item for each stack. Returns the loop's outputs.
  Bindings finish(Binding next_condition, const Bindings& results) && {
    const Binding next = helper("Add", {counter, converter_.add_constant(block, {DType::kInt64, {}}, {1})});
    std::vector<Slot> carried{next.slot, limit_.slot, next_condition.slot};
    Bindings outputs;
    for (size_t i = 0; i < results.size(); ++i) {
      if (i < states_.size()) {
        require_alike(results[i], states_[i]);
        results[i].append_to(carried);
      } else {
        const Bindings operands{stacks_[i - states_.size()], require_tensor(results[i]), counter};
        converter_.add_helper(block, step_, kPushOnStack, operands).append_to(carried);
      }
      outputs.emplace_back(converter_.add_slots(*block.outer, results[i].is_sequence)).append_to(step_.outputs);
    }
    Function& body = converter_.function_of(block);
    carried.insert(carried.end(), body.inputs.begin() + std::ssize(carried), body.inputs.end());
    body.outputs = carried;
    step_.inputs.insert(step_.inputs.end(), block.captures.begin(), block.captures.end());
    step_.functions = {add_test(carried.size()), block.function};
    converter_.add_step(*block.outer, std::move(step_));
    return outputs;
  }

  Block block;
  const Binding counter;

 private:
  Binding pass(Binding value, size_t group) {
    require_value(value).append_to(step_.inputs);
    step_.groups[group] += value.is_sequence ? 2 : 1;
    return converter_.add_input(block, value.is_sequence);
  }

  size_t add_test(size_t input_count) {
    const Block test = converter_.add_subgraph(*block.outer);
    Bindings inputs;
    while (inputs.size() < input_count) inputs.push_back(converter_.add_input(test));
    const Binding is_within = converter_.add_helper(test, step_, "Less", {inputs[0], inputs[1]});
    const Binding holds = converter_.add_helper(test, step_, "And", {is_within, inputs[2]});
    converter_.function_of(test).outputs = {holds.slot};
    return test.function;
  }

  Converter& converter_;
  Binding limit_;
  Binding condition_;
  Step step_;
  Bindings states_;
  Bindings stacks_;
};

// The inputs are the condition, and then what each branch reads from outside.
Bindings Converter::convert_if(Block& block, Step step, const Bindings& inputs) {
  if (inputs.size() != 1) malformed("it takes one input, not ", inputs.size());
  step.inputs = {require_tensor(inputs[0]).slot};
  Bindings outputs;
  for (const char* name : {"then_branch", "else_branch"}) {
    const proto::Graph& graph = subgraph_of(step, name);
    if (graph.outputs.size() != step.node->outputs.size())
      malformed("its ", name, " has ", graph.outputs.size(), " output(s), not ", step.node->outputs.size());
    Block branch = add_subgraph(block);
    const Bindings results = convert_graph(branch, graph);
    for (size_t i = 0; i < results.size(); ++i) {
      if (i == outputs.size())
        outputs.emplace_back(add_slots(block, results[i].is_sequence, step.node->outputs[i])).append_to(step.outputs);
      require_alike(results[i], outputs[i]);
      results[i].append_to(function_of(branch).outputs);
    }
    step.inputs.insert(step.inputs.end(), branch.captures.begin(), branch.captures.end());
    step.functions.push_back(branch.function);
    step.groups.push_back(branch.captures.size());
  }
  add_step(block, std::move(step));
  return outputs;
}

Bindings Converter::convert_loop(Block& block, Step step, const Bindings& inputs) {
  const proto::Graph& graph = subgraph_of(step, "body");
  Bindings given = inputs;
  given.resize(std::max<size_t>(given.size(), 2));
  if (graph.inputs.size() != given.size() || graph.outputs.size() + 1 < given.size())
    malformed("its body does not take and give ", given.size() - 2, " state(s)");
  LoopBody loop(*this, block, std::move(step), given[0], given[1]);
  Bindings parameters{loop.counter, loop.condition()};
  for (size_t i = 2; i < given.size(); ++i) parameters.push_back(loop.carry(given[i]));
  for (size_t i = given.size() - 1; i < graph.outputs.size(); ++i) loop.stack(graph.outputs[i]);
  for (size_t i = 0; i < parameters.size(); ++i) {
    const bool is_list = i < 2 && graph.inputs[i].shape.value_or(Shape()).size() == 1;
    loop.block.names[graph.inputs[i].name] = is_list ? loop.with_rank(parameters[i], 1) : parameters[i];
  }
  Bindings results = convert_graph(loop.block, graph);
  const Binding condition = loop.with_rank(require_tensor(results[0]), 0);
  results.erase(results.begin());
  return std::move(loop).finish(condition, results);
}

Bindings Converter::convert_scan(Block& block, Step step, const Bindings& inputs) {
  const proto::Graph& graph = subgraph_of(step, "body");
  const proto::Attribute* count = step.find("num_scan_inputs");
  // In opset 8 the first input is the sequences' lengths.
  const size_t skipped = step.opset < 9 ? 1 : 0;
  const int64_t scanned = count == nullptr || count->ints.empty() ? 0 : count->ints[0];
  if (graph.inputs.size() + skipped != inputs.size() || scanned < 1 || scanned > std::ssize(graph.inputs) ||
      graph.outputs.size() + scanned < graph.inputs.size())
    malformed("its body and num_scan_inputs do not suit its ", inputs.size(), " input(s)");
  if (skipped > 0 && inputs[0].slot != kOmitted) unsupported("sequence_lens is not supported");
  const size_t states = graph.inputs.size() - scanned;
  LoopBody loop(*this, block, std::move(step), {}, {});
  Bindings parameters;
  for (size_t i = 0; i < states; ++i) parameters.push_back(loop.carry(require_tensor(inputs[skipped + i])));
  for (size_t i = states; i < graph.outputs.size(); ++i) loop.stack(graph.outputs[i]);
  for (size_t i = skipped + states; i < inputs.size(); ++i)
    parameters.push_back(loop.helper("Gather", {loop.scan(require_tensor(inputs[i])), loop.counter}));
  for (size_t i = 0; i < parameters.size(); ++i) loop.block.names[graph.inputs[i].name] = parameters[i];
  const Bindings results = convert_graph(loop.block, graph);
  const Binding condition = loop.condition();
  return std::move(loop).finish(condition, results);
}

// It becomes a loop over the first sequence, which inserts each result into a sequence of its own.
Bindings Converter::convert_sequence_map(Block& block, Step step, const Bindings& inputs) {
  const proto::Graph& graph = subgraph_of(step, "body");
  if (inputs.empty() || !inputs[0].is_sequence || graph.inputs.size() != inputs.size())
    malformed("its body must take its inputs, of which the first is a sequence");
  const Binding length = add_helper(block, step, "SequenceLength", {inputs[0]});
  const Binding empty = add_helper(block, step, "SequenceEmpty", {});
  LoopBody loop(*this, block, std::move(step), length, {});
  Bindings sequences;
  while (sequences.size() < graph.outputs.size()) sequences.push_back(loop.carry(empty));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Binding whole = loop.scan(inputs[i]);
    loop.block.names[graph.inputs[i].name] =
        whole.is_sequence ? loop.helper("SequenceAt", {whole, loop.counter}) : whole;
  }
  const Bindings items = convert_graph(loop.block, graph);
  for (size_t i = 0; i < items.size(); ++i)
    sequences[i] = loop.helper("SequenceInsert", {sequences[i], require_tensor(items[i])});
  const Binding condition = loop.condition();
  return std::move(loop).finish(condition, sequences);
}

}  // namespace tensorlane::onnx
