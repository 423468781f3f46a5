#include "passes/rewrite.h"

#include "graph/composite.h"

namespace tensorlane {

Values replay(Builder& b, const Graph& graph, const Values& inputs, const Rewriter& rewriter) {
  Values replacements(graph.values.size());
  const auto replace = [&](const Values& values) {
    Values results;
    for (const Value value : values) {
      Value& replacement = replacements[value.id()];
      if (!replacement) replacement = b.constant(value.constant());
      results.push_back(replacement);
    }
    return results;
  };
  for (size_t i = 0; i < inputs.size(); ++i) replacements[graph.inputs[i].id()] = inputs[i];
  for (const Node& node : graph.nodes) {
    if (!node.label.empty()) b.set_label(node.label);
    const Values outputs = rewriter(b, node, replace(node.inputs));
    for (size_t i = 0; i < outputs.size(); ++i) replacements[node.outputs[i].id()] = outputs[i];
  }
  return replace(graph.outputs);
}

Graph rewrite(const Graph& graph, Evaluator evaluator, const Rewriter& rewriter) {
  Builder b(evaluator);
  b.reserve(graph.nodes.size());
  Values inputs;
  for (const Value input : graph.inputs) inputs.push_back(b.input(input.type()));
  Values outputs = replay(b, graph, inputs, rewriter);
  return std::move(b).finish(std::move(outputs));
}

Values expand_composite(Builder& b, const Node& node, const Values& inputs, const Rewriter& rewriter) {
  return replay(b, decompose(node), inputs, rewriter);
}

Values copy_node(Builder& b, const Node& node, const Values& inputs) {
  std::vector<TensorType> types;
  for (const Value output : node.outputs) types.push_back(output.type());
  return b.emit(node.op, inputs, types, node.bounds);
}

}  // namespace tensorlane
