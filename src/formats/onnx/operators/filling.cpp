// Operators that make a tensor larger, or make one from little.
#include <algorithm>
#include <cmath>

#include "base/wrapping.h"
#include "formats/onnx/operators/formulas.h"
#include "graph/shape_rules.h"
#include "ops/padding.h"

namespace tensorlane::onnx {
namespace {

Value constant_of_shape(Builder& b, const Operator& op) {
  const Shape shape = op.ints(0);
  return b.broadcast(op.step().tensor ? b.reshape(b.constant(op.step().tensor), {}) : b.scalar(0), shape);
}

Value expand(Builder& b, const Operator& op) {
  const Shape shape = op.ints(1);
  element_count(shape);
  return b.broadcast(op.input(0), broadcast_shape(op.input(0).shape(), shape));
}

Value tile(Builder& b, const Operator& op) {
  const Ints copies = op.ints(1);
  element_count(copies);
  if (copies.size() != op.input(0).rank()) invalid("cannot tile ", op.input(0).shape(), " by ", copies);
  return tiled(b, op.input(0), copies);
}

Value range(Builder& b, const Operator& op) {
  op.interpret_unless_constant({0, 1, 2});
  const DType dtype = op.input(0).dtype();
  const double delta = op.real(2);
  const double distance =
      is_float(dtype) ? op.real(1) - op.real(0) : static_cast<double>(wrapping_sub(op.integer(1), op.integer(0)));
  const double steps = std::ceil(distance / delta);
  if (delta == 0 || std::isnan(steps))
    invalid("steps of ", delta, " do not lead from ", op.real(0), " to ", op.real(1));
  const Value positions = positions_along(b, 1, 0, static_cast<int64_t>(std::clamp(steps, 0., 0x1p62)));
  const DType wide = is_float(dtype) ? DType::kFloat64 : DType::kInt64;
  const auto operand = [&](size_t i) { return b.convert(b.reshape(op.input(i), {}), wide); };
  return b.convert(b.add(b.mul(b.convert(positions, wide), operand(2)), operand(0)), dtype);
}

// For each element of a matrix, this is its column less its row.
Value diagonals(Builder& b, int64_t rows, int64_t columns) {
  return b.sub(b.convert(positions_along(b, 2, 1, columns), DType::kInt32),
               b.convert(positions_along(b, 2, 0, rows), DType::kInt32));
}

Value diagonal_number(Builder& b, int64_t k) { return b.scalar(static_cast<double>(k), DType::kInt32); }

Value eye_like(Builder& b, const Operator& op) {
  const auto [rows, columns] = op.input(0).dims<2>();
  const Value is_on = b.binary(BinaryOp::kEqual, diagonals(b, rows, columns), diagonal_number(b, op.get_int("k", 0)));
  return b.convert(is_on, op.get_dtype("dtype", op.input(0).dtype()));
}

Value trilu(Builder& b, const Operator& op) {
  const Value k = diagonal_number(b, op.has_input(1) ? op.integer(1) : 0);
  const Value x = op.input(0);
  const BinaryOp side = op.get_flag("upper", true) ? BinaryOp::kGreaterEqual : BinaryOp::kLessEqual;
  return b.select(b.binary(side, diagonals(b, x.dim(-2), x.dim(-1)), k), x, b.zeros({x.element(), {}}));
}

// A negative index counts from the end.
Value one_hot(Builder& b, const Operator& op) {
  const double depth = std::trunc(op.real(1));
  if (std::isnan(depth) || depth < 1 || depth > INT32_MAX) invalid("the depth cannot be ", depth);
  const size_t axis = resolve_axis(op.get_int("axis", -1), op.input(0).rank() + 1);
  const Value indices = b.expand_dims(b.convert(op.input(0), DType::kInt64), static_cast<int64_t>(axis));
  const Value wrapped = b.select(b.binary(BinaryOp::kLess, indices, like(b, indices, 0)),
                                 b.add(indices, like(b, indices, depth)), indices);
  const Value classes = positions_along(b, indices.rank(), axis, static_cast<int64_t>(depth));
  const Value values = b.reshape(op.input(2), {2});
  return b.select(b.binary(BinaryOp::kEqual, wrapped, classes), b.slice_axis(values, 0, 1, 1),
                  b.slice_axis(values, 0, 0, 1));
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"ConstantOfShape", constant_of_shape},
    {"Expand", expand},
    {"EyeLike", eye_like, Lowering::kAsStored},
    {"OneHot", one_hot, Lowering::kAsStored},
    {"Range", range},
    {"Tile", tile},
    {"Trilu", trilu},
});

}  // namespace

Family filling_operators() { return kOperators; }

}  // namespace tensorlane::onnx
