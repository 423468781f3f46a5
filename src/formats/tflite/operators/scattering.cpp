// Operators that put values where their indices say.
#include <algorithm>
#include <cfloat>

#include "formats/tflite/lowering.h"
#include "numerics/accumulate.h"
#include "ops/indexing.h"

namespace tensorlane::tflite {
namespace {

// Truth values are combined by "or".
ReduceOp reduction_for(Value x, ReduceOp kind) { return x.dtype() == DType::kBool ? ReduceOp::kMax : kind; }

// Combines the parts of `x` that have the same target. The targets have its first axes; a negative one is skipped.
Value reduce_by_target(Builder& b, ReduceOp kind, Value x, Value targets, int64_t count) {
  targets.require_shape(axes_between(x.shape(), 0, targets.rank()));
  kind = reduction_for(x, kind);
  // A quantized type may not hold the value that a reduction starts from. In LiteRT, that value is finite.
  const Value values = b.dequantize(x);
  const TensorType type{values.element(), {}};
  Tensor first = Tensor::zeros(type);
  if (is_float(type.dtype())) {
    first = Tensor::filled(type.element, neutral<double>(kind, -FLT_MAX, FLT_MAX));
  } else if (is_integer(type.dtype())) {
    first = Tensor::of_integers(type, Ints{neutral(kind, range_of(type.dtype()).min, range_of(type.dtype()).max)});
  }
  const Shape shape = joined({count}, axes_between(x.shape(), targets.rank()));
  return b.convert(b.scatter(b.constant(first), shape, targets, values, {kind, true}), x.element());
}

Value scatter_sums(Builder& b, const Operator& op) {
  const Value updates = op.input(1);
  return scatter_nd(b, b.zeros({updates.element(), {}}), op.ints(2), op.input(0), updates,
                    reduction_for(updates, ReduceOp::kSum));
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
  const Value fallback = b.reinterpret(op.input(3).require_dtype(values.dtype()), {values.element(), {}});
  return scatter_nd(b, fallback, shape, indices, values);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::SCATTER_ND, scatter_sums},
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
