#include "passes/pipeline.h"

#include <utility>

#include "base/limits.h"
#include "passes/activations.h"
#include "passes/channel_folding.h"
#include "passes/integer_skipping.h"
#include "passes/log_sum_exp.h"
#include "passes/quantization_fusion.h"
#include "passes/recognition.h"
#include "passes/signing.h"
#include "passes/transposition.h"

namespace tensorlane {
namespace {

// Reshapes that undo each other would hide the node before them from the passes, and from the CPU's fusions.
void skip_undone_reshapes(Graph& graph) {
  // For each value, this holds the one that its chain of reshapes starts from.
  Values starts(graph.values.size());
  const auto skip = [&](Values& values) {
    for (Value& value : values) {
      if (const Value start = starts[value.id()]; start && start.type() == value.type()) value = start;
    }
  };
  for (Node& node : graph.nodes) {
    skip(node.inputs);
    if (node.as<Reshape>() == nullptr) continue;
    const Value start = starts[node.inputs[0].id()];
    starts[node.output().id()] = start ? start : node.inputs[0];
  }
  skip(graph.outputs);
  remove_dead_nodes(graph);
}

}  // namespace

Graph optimize(Builder&& b, Values outputs) {
  const Evaluator evaluator = b.evaluator();
  const bool is_exact = b.is_exact();
  const std::vector<ConstantTensor> forms = b.quantized_forms();
  Graph graph = std::move(b).finish(std::move(outputs));
  return is_exact ? std::move(graph) : optimize(std::move(graph), forms, evaluator);
}

Graph optimize(Graph graph, std::span<const ConstantTensor> forms, Evaluator evaluator) {
  // A pass builds several nodes for each one that it keeps, which must not take a valid graph over the limit.
  if (graph.nodes.size() > kMaxNodes / 8) return graph;
  fuse_quantization(graph, forms, evaluator);
  skip_integers(graph, evaluator);
  sign_activations(graph, evaluator);
  skip_undone_reshapes(graph);
  recognize_activations(graph);
  refine_log_sum_exp(graph, evaluator);
  sink_transposes(graph, evaluator);
  recognize_composites(graph, evaluator);
  fold_channel_constants(graph, evaluator);
  return graph;
}

}  // namespace tensorlane
