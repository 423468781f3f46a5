#include "graph/composite.h"

#include <utility>

#include "graph/builder.h"

namespace tensorlane {

const Composite* as_composite(const Op& op) {
  if (const auto* norm = std::get_if<Normalization>(&op)) return norm;
  if (const auto* attention = std::get_if<Attention>(&op)) return attention;
  if (const auto* append = std::get_if<Append>(&op)) return append;
  return std::get_if<ReduceWindow>(&op);
}

Graph decompose(const Node& node) {
  Builder b;
  b.set_label(node.label);
  Values inputs;
  for (const Value input : node.inputs) inputs.push_back(b.input(input.type()));
  const Value y = as_composite(node.op)->definition(b, node, inputs);
  return std::move(b).finish({y});
}

}  // namespace tensorlane
