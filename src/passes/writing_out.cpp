#include "passes/writing_out.h"

#include <algorithm>

#include "graph/composite.h"
#include "passes/rewrite.h"

namespace tensorlane {
namespace {

// A longer loop is left to the CPU: its graph would take longer to build than to run.
constexpr int64_t kMostUnrolledNodes = 4096;

Values unroll(Builder& b, const Node& node, const Values& inputs, const Rewriter& rewriter) {
  const auto* scan = node.as<Scan>();
  Values arguments = inputs;
  Values results;
  std::vector<Values> stacks(scan->stacks);
  for (int64_t step = 0; step < inputs[0].dim(0); ++step) {
    for (size_t i = 0; i < scan->sequences; ++i) {
      arguments[i] = b.reshape(b.slice_axis(inputs[i], 0, step, 1), scan->body->inputs[i].shape());
    }
    results = replay(b, *scan->body, arguments, rewriter);
    for (size_t i = 0; i < results.size(); ++i) {
      if (i < stacks.size()) {
        stacks[i].push_back(b.expand_dims(results[i], 0));
      } else {
        arguments[scan->sequences + i - stacks.size()] = results[i];
      }
    }
  }
  for (size_t i = 0; i < stacks.size(); ++i) results[i] = b.concat(stacks[i], 0);
  return results;
}

}  // namespace

int64_t unrolled_nodes(const Node& node) {
  const auto* scan = node.as<Scan>();
  const auto stays = [](const Node& inner) { return inner.as<Opaque>() != nullptr || inner.as<Scan>() != nullptr; };
  if (scan == nullptr || std::ranges::any_of(scan->body->nodes, stays)) return 0;
  const int64_t nodes = node.inputs[0].dim(0) * std::max<int64_t>(std::ssize(scan->body->nodes), 1);
  return nodes <= kMostUnrolledNodes ? nodes : 0;
}

Graph write_out(const Graph& graph, Evaluator evaluator, const std::function<bool(const Node&)>& is_kept) {
  const Rewriter rewriter = [&](Builder& b, const Node& node, const Values& inputs) {
    if (as_composite(node.op) != nullptr && !is_kept(node)) return expand_composite(b, node, inputs, copy_node);
    return unrolled_nodes(node) > 0 ? unroll(b, node, inputs, rewriter) : copy_node(b, node, inputs);
  };
  return rewrite(graph, evaluator, rewriter);
}

}  // namespace tensorlane
