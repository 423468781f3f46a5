// Operators that pick or replace elements by index. A negative index counts from the end.
#include "ops/indexing.h"

#include "formats/onnx/operators/formulas.h"

namespace tensorlane::onnx {
namespace {

constexpr IndexRule kRule = IndexRule::kWrapped;

// It takes its table as it is stored, so that only the rows which it picks are widened.
Value gather(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  return b.gather(x, op.input(1), {.axis = resolve_axis(op.get_int("axis", 0), x.rank()), .rule = kRule});
}

Value gather_slices(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Value indices = op.input(1);
  const int64_t batch = op.get_int("batch_dims", 0);
  if (batch < 0 || batch >= std::ssize(indices.shape()) || batch + indices.dim(-1) > std::ssize(x.shape()))
    invalid("the indices ", indices.shape(), " with ", batch, " batch axes do not suit ", x.shape());
  const size_t rest = batch + indices.dim(-1);
  const Shape addressed = axes_between(x.shape(), batch, rest);
  const Shape rows =
      joined(axes_between(x.shape(), 0, batch), joined({element_count(addressed)}, axes_between(x.shape(), rest)));
  return b.gather(b.reshape(x, rows), b.flat_index(indices, {addressed, strides_of(addressed), kRule}), batch, batch);
}

// The indices may be smaller than the data on the other axes. This is the part of the data that they cover.
Value covered_by(Builder& b, Value x, Value indices, int64_t axis) {
  indices.require_rank(x.rank());
  Shape counts = indices.shape();
  counts[resolve_axis(axis, x.rank())] = x.dim(axis);
  return b.slice(x, {Ints(x.rank(), 0), Ints(x.rank(), 1)}, counts);
}

Value gather_along(Builder& b, const Operator& op) {
  const int64_t axis = op.get_int("axis", 0);
  return gather_elements(b, covered_by(b, op.input(0), op.input(1), axis), op.input(1), axis, kRule);
}

using Scatterer = Value (*)(Builder& b, const Operator& op, Value x, Value updates, std::optional<ReduceOp> reduction);

Value write_slices(Builder& b, const Operator& op, Value x, Value updates, std::optional<ReduceOp> reduction) {
  return scatter_nd(b, x, x.shape(), op.input(1), updates, reduction, kRule);
}

Value write_elements(Builder& b, const Operator& op, Value x, Value updates, std::optional<ReduceOp> reduction) {
  const int64_t axis = op.get_int("axis", 0);
  const Value part =
      scatter_elements(b, covered_by(b, x, op.input(1), axis), op.input(1), updates, axis, reduction, kRule);
  return b.update_slice(x, part, b.indices(Ints(x.rank(), 0)));
}

Value scatter_with(Builder& b, const Operator& op, Scatterer write) {
  using enum ReduceOp;
  constexpr std::array<std::optional<ReduceOp>, 6> kReductions{std::nullopt, kSum, kProduct, kMax, kMin, kMean};
  const std::optional<ReduceOp> reduction =
      kReductions[op.get_choice("reduction", {"none", "add", "mul", "max", "min", "mean"})];
  const Value x = op.input(0);
  const Value updates = op.input(2);
  if (reduction == kSum && x.dtype() == DType::kBool) return write(b, op, x, updates, kMax);
  if (x.dtype() == DType::kUint64 && (reduction == kMax || reduction == kMin)) {
    // The kernel compares signed integers, which have the same order once the highest bit is flipped.
    const auto flipped = [&](Value each) { return b.binary(BinaryOp::kXor, each, like(b, x, 0x1p63)); };
    return flipped(write(b, op, flipped(x), flipped(updates), reduction));
  }
  if (reduction != kMean) return write(b, op, x, updates, reduction);
  if (x.dtype() == DType::kUint64) unsupported("a mean of uint64 is not supported");
  // The data's own element is one of those that are averaged, and integers are rounded down.
  const DType wide = is_float(x.dtype()) ? DType::kFloat64 : DType::kInt64;
  const auto ones = [&](Value each) { return b.broadcast(b.scalar(1, wide), each.shape()); };
  const Value sums = write(b, op, b.convert(x, wide), b.convert(updates, wide), kSum);
  const Value counts = write(b, op, ones(x), ones(updates), kSum);
  return b.convert(b.binary(is_float(wide) ? BinaryOp::kDiv : BinaryOp::kFloorDiv, sums, counts), x.element());
}

Value scatter_slices(Builder& b, const Operator& op) { return scatter_with(b, op, write_slices); }
Value scatter_along(Builder& b, const Operator& op) { return scatter_with(b, op, write_elements); }

// Writes each item of the batch into its cache, from its own position on.
Value tensor_scatter(Builder& b, const Operator& op) {
  const Value cache = op.input(0);
  const int64_t axis = op.get_int("axis", -2);
  const size_t resolved = resolve_axis(axis, cache.rank());
  if (resolved == 0) malformed("the axis cannot be that of the batch");
  const auto [outer, size, inner] = AxisSplit(cache.shape(), resolved);
  const int64_t batch = cache.dim(0);
  Shape shape = cache.shape();
  const int64_t length = shape[resolved] = op.input(1).dim(axis);
  const Value update = op.input(1).require_shape(shape);
  if (update.count() == 0) return cache;
  Value positions = positions_along(b, 3, 2, length);
  if (op.has_input(2)) positions = b.add(b.reshape(op.input(2), {batch, 1, 1}), positions);
  if (op.get_choice("mode", {"linear", "circular"}) == 1)
    positions = b.binary(BinaryOp::kFloorMod, positions, like(b, positions, static_cast<double>(size)));
  const Value starts = times(b, b.reshape(positions_along(b, 1, 0, outer), {batch, -1, 1}), static_cast<double>(size));
  const Value rows = b.add(b.convert(starts, DType::kInt32), b.flat_index(b.expand_dims(positions, -1), {{size}, {1}}));
  const Value flat = b.reshape(cache, {outer * size, inner});
  return b.reshape(b.scatter(flat, flat.shape(), rows, b.reshape(update, joined(rows.shape(), {inner}))),
                   cache.shape());
}

Value reverse_sequence(Builder& b, const Operator& op) {
  const int64_t time = op.get_int("time_axis", 0);
  const int64_t batch = op.get_int("batch_axis", 1);
  if (std::min(time, batch) != 0 || std::max(time, batch) != 1)
    malformed("of time_axis and batch_axis, one must be 0 and the other 1");
  return reverse_sequences(b, op.input(0), op.input(1), time, batch);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"Gather", gather, Lowering::kAsStored},
    {"GatherElements", gather_along},
    {"GatherND", gather_slices},
    {"ReverseSequence", reverse_sequence},
    {"Scatter", scatter_along},
    {"ScatterElements", scatter_along},
    {"ScatterND", scatter_slices},
    {"TensorScatter", tensor_scatter, Lowering::kAsStored},
});

}  // namespace

Family indexing_operators() { return kOperators; }

}  // namespace tensorlane::onnx
