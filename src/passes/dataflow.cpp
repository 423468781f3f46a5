#include "passes/dataflow.h"

#include <algorithm>

namespace tensorlane {

Dataflow::Dataflow(const Graph& graph)
    : makers_(graph.values.size()), last_readers_(graph.values.size()), readers_(count_readers(graph)) {
  for (const Node& node : graph.nodes) {
    const auto is_plain = [&](Value x) {
      return x.dtype() == DType::kFloat32 || (x.dtype() == DType::kBool && node.as<Select>() != nullptr);
    };
    if (!node.bounds.is_open() || !std::ranges::all_of(node.inputs, is_plain)) continue;
    if (node.output().dtype() == DType::kBool && node.as<Binary>() != nullptr) makers_[node.output().id()] = &node;
    if (node.output().dtype() != DType::kFloat32) continue;
    makers_[node.output().id()] = &node;
    for (const Value input : node.inputs) last_readers_[input.id()] = &node;
  }
}

const Node* Dataflow::made_by(Value x, UnaryOp op) const {
  const Unary* unary = maker(x) != nullptr ? maker(x)->as<Unary>() : nullptr;
  return unary != nullptr && unary->op == op ? maker(x) : nullptr;
}

const Node* Dataflow::made_by(Value x, BinaryOp op) const {
  const Binary* binary = maker(x) != nullptr ? maker(x)->as<Binary>() : nullptr;
  return binary != nullptr && binary->op == op ? maker(x) : nullptr;
}

Value Dataflow::unreshaped(Value x) const {
  // Converters write no longer chains, and following one from each of many readers would be slow.
  for (int i = 0; i < 4 && maker(x) != nullptr && maker(x)->as<Reshape>() != nullptr; ++i) x = maker(x)->inputs[0];
  return x;
}

std::optional<double> scalar_in(Value x) {
  if (!x.is_constant() || x.count() != 1) return std::nullopt;
  return read_reals(x.constant().tensor())[0];
}

}  // namespace tensorlane
