// Operators that make a tensor larger, or make one from little.
#include <algorithm>
#include <cmath>

#include "base/wrapping.h"
#include "formats/tflite/lowering.h"
#include "graph/shape_rules.h"
#include "ops/padding.h"

namespace tensorlane::tflite {
namespace {

// LiteRT copies stored values, whatever scale they declare.
Value as_output(Builder& b, const Operator& op, size_t input) {
  return b.reinterpret(op.input(input).require_dtype(op.declared_output().dtype()), op.declared_output().element);
}

Value fill(Builder& b, const Operator& op) { return b.broadcast(b.reshape(op.input(1), {}), op.ints(0)); }
Value broadcast_to(Builder& b, const Operator& op) { return b.broadcast(op.input(0), op.ints(1)); }
Value zeros_like(Builder& b, const Operator& op) {
  return b.zeros({op.declared_output().element, op.input(0).shape()});
}

Value tile(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Ints copies = op.ints(1, x.rank());
  element_count(copies);
  return tiled(b, x, copies);
}

// Floats accumulate their rounding, as in LiteRT.
Value range(Builder& b, const Operator& op) {
  op.interpret_unless_constant({0, 1, 2});
  const auto number = [&](size_t i) { return read_reals(b.reshape(op.input(i), {}).constant().tensor())[0]; };
  const DType dtype = op.input(0).dtype();
  const double delta = number(2);
  double steps = std::ceil(static_cast<float>(number(1) - number(0)) / static_cast<float>(delta));
  if (!is_float(dtype)) steps = std::ceil(static_cast<double>(wrapping_sub(op.integer(1), op.integer(0))) / delta);
  if (delta == 0 || !((number(1) - number(0)) / delta >= 0))
    invalid("steps of ", delta, " do not lead from ", number(0), " to ", number(1));
  const Tensor y = Tensor::uninitialized({dtype, {static_cast<int64_t>(std::min(steps, 0x1p62))}});
  if (is_float(dtype)) {
    Reals values(y.count(), number(0));
    for (size_t i = 1; i < values.size(); ++i) values[i] = static_cast<float>(values[i - 1] + delta);
    write_reals(values, y);
  } else {
    Ints values(y.count(), op.integer(0));
    const int64_t step = op.integer(2);
    for (size_t i = 1; i < values.size(); ++i) values[i] = wrapping_add(values[i - 1], step);
    write_integers(values, y);
  }
  return b.constant(y);
}

Value one_hot(Builder& b, const Operator& op) {
  const Value indices = op.input(0);
  const size_t axis = resolve_axis(op.options<fb::OneHotOptions>().axis(), indices.rank() + 1);
  Shape along(indices.rank() + 1, 1);
  along[axis] = op.integer(1);
  const Value classes = b.constant(Tensor::of_integers({indices.element(), along}, iota(element_count(along))));
  const Value hot = b.binary(BinaryOp::kEqual, b.expand_dims(indices, static_cast<int64_t>(axis)), classes);
  return b.select(hot, b.reshape(as_output(b, op, 2), {}), b.reshape(as_output(b, op, 3), {}));
}

// Puts `diagonal` on that of each matrix in `others`.
Value with_diagonal(Builder& b, Value diagonal, Value others, int64_t rows, int64_t columns) {
  const Value on_diagonal =
      b.binary(BinaryOp::kEqual, b.reshape(b.indices(iota(rows)), {rows, 1}), b.indices(iota(columns)));
  return b.select(on_diagonal, b.expand_dims(diagonal, rows < columns ? -1 : -2), others);
}

Value matrix_diag(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  return with_diagonal(b, x, b.zeros({x.element(), {}}), x.dim(-1), x.dim(-1));
}

Value matrix_set_diag(Builder& b, const Operator& op) {
  const Value x = as_output(b, op, 0);
  const Shape shape = joined(axes_between(x.shape(), 0, x.rank() - 2), {std::min(x.dim(-2), x.dim(-1))});
  return with_diagonal(b, as_output(b, op, 1).require_shape(shape), x, x.dim(-2), x.dim(-1));
}

Value dilate(Builder& b, const Operator& op) {
  const Value x = as_output(b, op, 0);
  return dilated(b, x, op.ints(1, x.rank()), as_output(b, op, 2));
}

Pad read_padding(const Operator& op) {
  const Ints amounts = op.ints(1, 2 * op.input(0).rank());
  Pad padding;
  for (size_t i = 0; i < amounts.size(); i += 2) {
    padding.before.push_back(amounts[i]);
    padding.after.push_back(amounts[i + 1]);
  }
  return padding;
}

Value mirror_pad(Builder& b, const Operator& op) {
  const bool reflects = op.options<fb::MirrorPadOptions>().mode() == fb::MirrorPadMode::REFLECT;
  return pad_from_edges(b, op.input(0), read_padding(op), reflects ? PadMode::kReflect : PadMode::kSymmetric);
}

// Serves PADV2 too, whose third input is the value.
Value pad(Builder& b, const Operator& op) {
  const Pad padding = read_padding(op);
  const Value x = b.reinterpret(op.input(0), op.declared_output().element);
  return op.has_input(2) ? pad_with_scalar(b, x, padding, b.reinterpret(op.input(2), x.element())) : b.pad(x, padding);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::BROADCAST_TO, broadcast_to},
    {Code::DILATE, dilate},
    {Code::FILL, fill},
    {Code::MATRIX_DIAG, matrix_diag},
    {Code::MATRIX_SET_DIAG, matrix_set_diag},
    {Code::MIRROR_PAD, mirror_pad},
    {Code::ONE_HOT, one_hot},
    {Code::PAD, pad},
    {Code::PADV2, pad},
    {Code::RANGE, range},
    {Code::TILE, tile},
    {Code::ZEROS_LIKE, zeros_like},
});

}  // namespace

Family filling_operators() { return kOperators; }

}  // namespace tensorlane::tflite
