#include "graph/graph.h"

#include <algorithm>

#include "base/budget.h"
#include "base/error.h"

namespace tensorlane {

void Value::require_rank(size_t expected) const {
  if (rank() != expected) invalid("expected a tensor of rank ", expected, ", found ", type());
}

Value Value::require_shape(const Shape& expected) const {
  if (shape() != expected) invalid("expected a tensor of shape ", expected, ", found ", type());
  return *this;
}

Value Value::require_dtype(DType expected) const {
  if (dtype() != expected) unsupported("expected ", expected, " values, found ", type());
  return *this;
}

Ints constant_integers(Value value) {
  if (!value.is_constant()) return {};
  charge_work(static_cast<double>(value.count()));
  return read_integers(value.operand().tensor());
}

std::vector<int> count_readers(const Graph& graph) {
  std::vector<int> readers(graph.values.size());
  for (const Value output : graph.outputs) ++readers[output.id()];
  for (const Node& node : graph.nodes) {
    for (const Value input : node.inputs) ++readers[input.id()];
  }
  return readers;
}

void remove_dead_nodes(Graph& graph) {
  std::vector<bool> needed(graph.values.size());
  for (const Value output : graph.outputs) needed[output.id()] = true;
  const auto is_dead = [&](const Node& node) {
    return std::ranges::none_of(node.outputs, [&](Value output) -> bool { return needed[output.id()]; });
  };
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    if (is_dead(graph.nodes[i])) continue;
    for (const Value input : graph.nodes[i].inputs) needed[input.id()] = true;
  }
  std::erase_if(graph.nodes, is_dead);
  for (ValueData& value : graph.values) {
    if (!needed[value.id]) value.constant = nullptr;
  }
}

}  // namespace tensorlane
