#include "passes/log_sum_exp.h"

#include <algorithm>

#include "ops/logarithms.h"
#include "passes/rewrite.h"

namespace tensorlane {
namespace {

using Makers = std::vector<const Node*>;

// Gives the node if it is of this kind, and gives floats without bounds.
template <class Kind>
const Node* if_plain(const Node* node, decltype(Kind::op) op) {
  const Kind* kind = node != nullptr ? node->as<Kind>() : nullptr;
  return kind != nullptr && kind->op == op && node->bounds.is_open() && is_float(node->output().dtype()) ? node
                                                                                                         : nullptr;
}

// If the node is the logarithm of such a sum, this gives the sum's node.
const Node* find_sum(const Node& node, const Makers& makers) {
  const auto before = [&](const Node* reader, size_t i = 0) {
    return reader != nullptr ? makers[reader->inputs[i].id()] : nullptr;
  };
  const Node* sum = if_plain<Reduce>(before(if_plain<Unary>(&node, UnaryOp::kLog)), ReduceOp::kSum);
  const Node* shift = if_plain<Binary>(before(if_plain<Unary>(before(sum), UnaryOp::kExp)), BinaryOp::kSub);
  const Node* peak = if_plain<Reduce>(before(shift, 1), ReduceOp::kMax);
  if (peak == nullptr) return nullptr;
  const Value x = peak->inputs[0];
  const Ints& axes = sum->as<Reduce>()->axes;
  const bool is_match = x == shift->inputs[0] && x.count() > 0 && x.element() == node.output().element() &&
                        peak->as<Reduce>()->axes == axes && peak->output().rank() == x.rank() &&
                        sum->inputs[0].type() == x.type();
  return is_match ? sum : nullptr;
}

}  // namespace

void refine_log_sum_exp(Graph& graph, Evaluator evaluator) {
  Makers makers(graph.values.size());
  for (const Node& node : graph.nodes) makers[node.output().id()] = &node;
  if (std::ranges::none_of(graph.nodes, [&](const Node& node) { return find_sum(node, makers) != nullptr; })) return;
  Values copies(graph.values.size());
  graph = rewrite(graph, evaluator, [&](Builder& b, const Node& node, const Values& inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) copies[node.inputs[i].id()] = inputs[i];
    const Node* sum = find_sum(node, makers);
    if (sum == nullptr) return copy_node(b, node, inputs);
    const Value powers = copies[sum->inputs[0].id()];
    return Values{log_of_sum(b, powers, sum->as<Reduce>()->axes, sum->output().rank() == powers.rank())};
  });
}

}  // namespace tensorlane
