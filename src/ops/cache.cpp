#include "ops/cache.h"

#include <array>
#include <utility>

#include "graph/shape_rules.h"

namespace tensorlane {
namespace {

// Each slot takes its row from the past, from the new rows after that, or from a last row of zeros.
Value define_append(Builder& b, const Node& node, const Values& inputs) {
  size_t axis = node.as<Append>()->axis;
  const auto size_of = [&](Value x) { return x.shape()[axis]; };
  const int64_t capacity = size_of(node.output());
  const Value slots = b.convert(b.indices(iota(capacity)), DType::kFloat32);
  const Value beyond = b.sub(slots, b.reshape(inputs[2], {-1, 1}));
  const Value added = b.add(b.clamp(beyond, {.max = static_cast<float>(size_of(inputs[1]))}),
                            b.scalar(static_cast<double>(size_of(inputs[0]))));
  const Value sources = b.select(b.binary(BinaryOp::kLess, beyond, b.scalar(0)), slots, added);

  TensorType last = inputs[1].type();
  last.shape[axis] = 1;
  Ints order = iota(last.shape.size());
  const Value all = b.concat({inputs[0], inputs[1], b.zeros(last)}, static_cast<int64_t>(axis));
  if (axis == 0) std::swap(order[0], order[++axis]);
  const Value batches = b.transpose(all, order);
  const Value indices = b.convert(b.broadcast(sources, {batches.dim(0), capacity}), DType::kInt32);
  return b.transpose(b.gather(batches, indices, static_cast<int64_t>(axis), 1), order);
}

}  // namespace

Value append_rows(Builder& b, Value past, Value rows, Value counts, size_t axis, int64_t capacity) {
  TensorType type{past.element(), concat_shape(std::array{past.shape(), rows.shape()}, axis)};
  type.shape[axis] = capacity;
  return b.emit(Append{{define_append}, axis}, {past, b.convert(rows, past.element()), counts}, {type})[0];
}

}  // namespace tensorlane
