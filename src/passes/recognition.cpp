#include "passes/recognition.h"

#include <algorithm>
#include <utility>

#include "ops/attention.h"
#include "ops/norms.h"
#include "passes/rewrite.h"

namespace tensorlane {
namespace {

bool is_landmark(const Node& node) {
  const auto* unary = node.as<Unary>();
  return node.as<Softmax>() != nullptr ||
         (unary != nullptr && (unary->op == UnaryOp::kRsqrt || unary->op == UnaryOp::kSqrt));
}

Value build(Builder& b, const Match& match, const Values& copies) {
  Values in(4);
  for (size_t i = 0; i < match.inputs.size(); ++i) {
    if (match.inputs[i]) in[i] = b.reshape(copies[match.inputs[i].id()], match.shapes[i]);
  }
  if (const auto* norm = std::get_if<Normalization>(&match.op))
    return normalize(b, norm->op, in[0], in[1], in[2], norm->axes, norm->epsilon);
  if (match.values_are_columns) in[2] = b.swap_last_axes(in[2]);
  const Value y = attention(b, in[0], in[1], in[2], in[3], *std::get_if<Attention>(&match.op));
  return b.reshape(y, match.result.shape());
}

}  // namespace

void recognize_composites(Graph& graph, Evaluator evaluator) {
  if (std::ranges::none_of(graph.nodes, is_landmark)) return;
  const Dataflow flow(graph);
  std::vector<Match> matches;
  // For each value, this holds the number of its match, counted from 1.
  std::vector<size_t> numbers(graph.values.size());
  std::vector<bool> is_factor(graph.values.size());
  for (const Node& node : graph.nodes) {
    if (!is_landmark(node) || flow.maker(node.output()) == nullptr) continue;
    Match match = node.as<Softmax>() != nullptr ? match_attention(flow, node) : match_normalization(flow, node);
    if (!match.result) continue;
    numbers[match.result.id()] = matches.size() + 1;
    for (const Value factor : match.factors) is_factor[factor.id()] = true;
    matches.push_back(std::move(match));
  }
  if (matches.empty()) return;
  // The nodes within a match are copied too. That finds its inputs in the new graph, and the builder drops them.
  Values copies(graph.values.size());
  graph = rewrite(graph, evaluator, [&](Builder& b, const Node& node, const Values& inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) copies[node.inputs[i].id()] = inputs[i];
    const size_t number = numbers[node.output().id()];
    if (number > 0) return Values{build(b, matches[number - 1], copies)};
    if (is_factor[node.output().id()]) return Values{inputs[node.inputs[0].is_constant() ? 1 : 0]};
    return copy_node(b, node, inputs);
  });
}

}  // namespace tensorlane
