// Operators that put values where their indices say.
#include <algorithm>
#include <cfloat>

#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/coordinates.h"
#include "numerics/accumulate.h"

namespace tensorlane::tflite {
namespace {

template <class T>
std::vector<T> combine_rows(ReduceOp kind, const std::vector<T>& values, const Ints& targets, const Tensor& out,
                            T first) {
  std::vector<T> totals(out.count(), first);
  const int64_t rows = out.shape()[0];
  const size_t length = totals.size() / rows;
  for (size_t row = 0; row < targets.size(); ++row) {
    if (targets[row] < 0) continue;
    T* total = &totals[checked_index(targets[row], rows) * length];
    for (size_t i = 0; i < length; ++i) total[i] = accumulate(kind, total[i], values[row * length + i]);
  }
  return totals;
}

// Combines the parts of `x` that have the same target. The targets have its first axes; a negative one is skipped.
Value reduce_by_target(Builder& b, ReduceOp kind, Value x, Value targets, int64_t count) {
  targets.require_shape(axes_between(x.shape(), 0, targets.rank()));
  if (x.dtype() == DType::kString || is_complex(x.dtype())) unsupported("cannot combine ", x.type());
  if (x.dtype() == DType::kBool) kind = ReduceOp::kMax;
  const TensorType type{x.element(), joined({count}, axes_between(x.shape(), targets.rank()))};
  return b.opaque_one({x, targets}, type, [kind](Tensors in, Tensors out) {
    const Ints rows = read_integers(in[1]);
    if (in[0].type.element.is_real()) {
      return write_reals(combine_rows(kind, read_reals(in[0]), rows, out[0], neutral<double>(kind, -FLT_MAX, FLT_MAX)),
                         out[0]);
    }
    const auto [min, max] = range_of(in[0].dtype());
    write_integers(combine_rows(kind, read_integers(in[0]), rows, out[0], neutral(kind, min, max)), out[0]);
  });
}

Value scatter_nd(Builder& b, const Operator& op) {
  const Shape shape = op.ints(2);
  const size_t depth = op.input(0).dim(-1);
  const Shape addressed = axes_between(shape, 0, depth);
  const Value rows = reduce_by_target(b, ReduceOp::kSum, op.input(1), flat_offsets(b, op.input(0), addressed),
                                      element_count(addressed));
  return b.reshape(rows.require_shape(joined({rows.dim(0)}, axes_between(shape, depth))), shape);
}

Value segment_sum(Builder& b, const Operator& op) {
  op.interpret_unless_constant({1});
  const Ints ids = op.ints(1);
  if (!std::ranges::is_sorted(ids) || (!ids.empty() && (ids.front() < 0 || ids.back() >= INT32_MAX))) {
    invalid("the segments' numbers must be in order, and not negative");
  }
  return reduce_by_target(b, ReduceOp::kSum, op.input(0), op.input(1), ids.empty() ? 0 : ids.back() + 1);
}

template <ReduceOp kOp>
Value unsorted_segment(Builder& b, const Operator& op) {
  return reduce_by_target(b, kOp, op.input(0), op.input(1), op.integer(2));
}

// Of values with the same index, the last one stays.
Value sparse_to_dense(Builder& b, const Operator& op) {
  const Shape shape = op.ints(1);
  const Value indices = op.input(0).rank() < 2 ? b.reshape(op.input(0), {op.input(0).count(), 1}) : op.input(0);
  const Value values = b.broadcast(op.input(2), {indices.dim(0)});
  indices.require_rank(2);
  element_count(shape);
  const Value sources =
      b.opaque_one({flat_offsets(b, indices, shape)}, {DType::kInt32, shape}, [](Tensors in, Tensors out) {
        const Ints offsets = read_integers(in[0]);
        Ints all(out[0].count(), std::ssize(offsets));
        for (int64_t i = 0; i < std::ssize(offsets); ++i) all[offsets[i]] = i;
        write_integers(all, out[0]);
      });
  const Value fallback = b.reinterpret(op.input(3).require_dtype(values.dtype()), {values.element(), {1}});
  return b.gather(b.concat({values, fallback}, 0), sources, 0);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::SCATTER_ND, scatter_nd},
    {Code::SEGMENT_SUM, segment_sum},
    {Code::SPARSE_TO_DENSE, sparse_to_dense},
    {Code::UNSORTED_SEGMENT_MAX, unsorted_segment<ReduceOp::kMax>},
    {Code::UNSORTED_SEGMENT_MIN, unsorted_segment<ReduceOp::kMin>},
    {Code::UNSORTED_SEGMENT_PROD, unsorted_segment<ReduceOp::kProduct>},
    {Code::UNSORTED_SEGMENT_SUM, unsorted_segment<ReduceOp::kSum>},
});

}  // namespace

Family scattering_operators() { return kOperators; }

}  // namespace tensorlane::tflite
