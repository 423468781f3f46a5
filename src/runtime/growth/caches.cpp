#include "runtime/growth/caches.h"

#include <algorithm>

#include "passes/rewrite.h"
#include "runtime/growth/family.h"

namespace tensorlane {
namespace {

// The order of a transpose that moves an axis to the front.
Ints to_front(size_t rank, size_t axis) {
  Ints order = iota(rank);
  const auto moved = order.begin() + static_cast<ptrdiff_t>(axis);
  std::rotate(order.begin(), moved, moved + 1);
  return order;
}

}  // namespace

std::vector<Cache> find_caches(const Graph& graph, const Graph& next) {
  const std::vector<int> readers = count_readers(graph);
  const std::vector<const Node*> makers = find_makers(graph);
  // A cache of 16-bit floats is widened, extended and narrowed again.
  const auto unconverted = [&](Value x) {
    const Node* node = makers[x.id()];
    return node != nullptr && node->as<Convert>() != nullptr && node->bounds.is_open() ? node->inputs[0] : x;
  };
  const auto grows = [&](Value x) { return x.shape() != next.values[x.id()].type.shape; };
  std::vector<Cache> caches;
  for (size_t output = 0; output < graph.outputs.size(); ++output) {
    const Value present = graph.outputs[output];
    const Value result = is_half(present.dtype()) ? unconverted(present) : present;
    const Node* node = makers[result.id()];
    if (node == nullptr || !node->bounds.is_open() || present.dtype() == DType::kString) continue;
    const auto* concat = node->as<Concat>();
    if (concat != nullptr ? node->inputs.size() != 2 : node->as<Append>() == nullptr) continue;
    const size_t axis = concat != nullptr ? concat->axis : node->as<Append>()->axis;
    const Value past = result == present ? node->inputs[0] : unconverted(node->inputs[0]);
    const Value rows = node->inputs[1];
    const size_t input = std::ranges::find(graph.inputs, past) - graph.inputs.begin();
    const auto adds_rows = [&](const Graph& at) {
      return at.values[result.id()].type.shape[axis] == at.values[past.id()].type.shape[axis] + rows.shape()[axis];
    };
    if (input < graph.inputs.size() && readers[past.id()] == 1 && readers[node->inputs[0].id()] == 1 &&
        past.element() == present.element() && (result == present || result.dtype() == DType::kFloat32) &&
        grows(past) && !grows(rows) && adds_rows(graph) && adds_rows(next) &&
        std::ranges::find(caches, input, &Cache::input) == caches.end())
      caches.push_back({input, output, axis, result.id()});
  }
  return caches;
}

Graph with_rows_first(const Graph& graph, const std::vector<Cache>& caches) {
  Builder b;
  Values stored;
  Values inputs;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    TensorType type = graph.inputs[i].type();
    const auto cache = std::ranges::find(caches, i, &Cache::input);
    if (cache == caches.end()) {
      inputs.push_back(stored.emplace_back(b.input(type)));
    } else {
      const Ints order = to_front(type.shape.size(), cache->axis);
      type.shape = permuted(type.shape, order);
      inputs.push_back(b.transpose(stored.emplace_back(b.input(type)), inverse_of(order)));
    }
  }
  Values outputs = replay(b, graph, inputs, [&](Builder& /*b*/, const Node& node, Values operands) -> Values {
    const auto cache = std::ranges::find(caches, node.output().id(), &Cache::result);
    if (cache == caches.end()) return copy_node(b, node, operands);
    Value& rows = stored[cache->input];
    const Ints order = to_front(rows.rank(), cache->axis);
    operands[0] = rows;
    operands[1] = b.transpose(b.convert(operands[1], rows.element()), order);
    Op op = Concat{0};
    if (const auto* append = node.as<Append>()) op = Append{{append->definition}, 0};
    rows = b.emit(op, operands, {{rows.element(), permuted(node.output().shape(), order)}})[0];
    return {b.convert(b.transpose(rows, inverse_of(order)), node.output().element())};
  });
  for (const Cache& cache : caches) outputs[cache.output] = stored[cache.input];
  return std::move(b).finish(std::move(outputs));
}

}  // namespace tensorlane
