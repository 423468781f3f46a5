#include "ops/indexing.h"

#include <utility>

#include "base/error.h"

namespace tensorlane {
namespace {

struct Slices {
  // The shape in which each slice is a row.
  Shape as_rows;
  // The rows that the indices stand for.
  Value rows;
};

Slices find_slices(Builder& b, const Shape& shape, Value indices, IndexRule rule) {
  if (indices.dim(-1) > std::ssize(shape)) invalid("indices of ", indices.dim(-1), " axes do not suit ", shape);
  const Shape addressed = axes_between(shape, 0, indices.dim(-1));
  const int64_t count = element_count(addressed);
  return {joined({count}, axes_between(shape, addressed.size())),
          b.flat_index(indices, {addressed, strides_of(addressed), rule})};
}

// 0, step, 2 * step and so on. These are nodes, so that a builder which only checks types fills no table.
Value multiples(Builder& b, int64_t count, int64_t step) {
  return b.cumsum(b.broadcast(b.scalar(static_cast<double>(step), DType::kInt32), {count}), 0, true);
}

// The positions in the flattened `x` that the indices stand for.
Value find_elements(Builder& b, Value x, Value indices, int64_t axis, IndexRule rule) {
  const size_t resolved = resolve_axis(axis, x.rank());
  Shape shape = x.shape();
  if (indices.rank() == x.rank()) shape[resolved] = indices.dim(axis);
  indices.require_shape(shape);
  const auto [outer, size, inner] = AxisSplit(x.shape(), resolved);
  const Value starts = b.add(b.reshape(multiples(b, outer, size * inner), {outer, 1, 1}), multiples(b, inner, 1));
  const Value along = b.flat_index(b.reshape(indices, {outer, shape[resolved], inner, 1}), {{size}, {inner}, rule});
  return b.reshape(b.add(along, starts), shape);
}

}  // namespace

Value gather_nd(Builder& b, Value x, Value indices, IndexRule rule) {
  const Slices slices = find_slices(b, x.shape(), indices, rule);
  return b.gather(b.reshape(x, slices.as_rows), slices.rows, 0);
}

Value scatter_nd(Builder& b, Value x, const Shape& shape, Value indices, Value updates,
                 std::optional<ReduceOp> reduction, IndexRule rule) {
  const Slices slices = find_slices(b, shape, indices, rule);
  if (x.rank() > 0) x = b.reshape(x.require_shape(shape), slices.as_rows);
  return b.reshape(b.scatter(x, slices.as_rows, slices.rows, updates, {reduction}), shape);
}

Value gather_elements(Builder& b, Value x, Value indices, int64_t axis, IndexRule rule) {
  return b.gather(b.reshape(x, {x.count()}), find_elements(b, x, indices, axis, rule), 0);
}

Value scatter_elements(Builder& b, Value x, Value indices, Value updates, int64_t axis,
                       std::optional<ReduceOp> reduction, IndexRule rule) {
  const Value flat = b.reshape(x, {x.count()});
  return b.reshape(b.scatter(flat, flat.shape(), find_elements(b, x, indices, axis, rule), updates, {reduction}),
                   x.shape());
}

Value reverse_sequences(Builder& b, Value x, Value lengths, int64_t time_axis, int64_t batch_axis) {
  const size_t time = resolve_axis(time_axis, x.rank());
  const size_t batch = resolve_axis(batch_axis, x.rank());
  const int64_t steps = x.shape()[time];
  lengths.require_shape({x.shape()[batch]});
  const Value sources =
      b.opaque_one({lengths}, {DType::kInt32, {lengths.count(), steps}}, [steps](Tensors in, Tensors out) {
        Ints all;
        for (const int64_t length : read_integers(in[0])) {
          checked_index(length, steps + 1);
          for (int64_t i = 0; i < steps; ++i) all.push_back(i < length ? length - 1 - i : i);
        }
        write_integers(all, out[0]);
      });
  // A gather's batch axis comes first.
  Ints order = iota(x.rank());
  std::swap(order[0], order[batch]);
  return b.transpose(b.gather(b.transpose(x, order), sources, order[time], 1), order);
}

Value write_row(Builder& b, Value x, Value index, Value row) {
  // An update of the whole would not look at the index.
  if (x.dim(0) < 2 && (x.dim(0) == 0 || !index.is_constant() || read_integers(index.constant().tensor()) != Ints{0}))
    return b.scatter(x, x.shape(), b.reshape(index, {1}), row);
  const Value checked = b.flat_index(b.reshape(index, {1, 1}), {{x.dim(0)}, {1}});
  return b.update_slice(x, row, b.pad(checked, {{0}, {std::ssize(x.shape()) - 1}}));
}

}  // namespace tensorlane
