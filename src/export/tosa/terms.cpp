#include "export/tosa/terms.h"

#include <algorithm>
#include <cstring>

#include "graph/shape_rules.h"

namespace tensorlane::tosa {
namespace {

// The most operands that TOSA's level 8K allows in a list.
constexpr ptrdiff_t kMostOperands = 64;
constexpr auto kPropagate = fb::NanPropagationMode::PROPAGATE;

size_t width_of(Type type) {
  switch (type) {
    case Type::BOOL:
    case Type::INT8: return 1;
    case Type::INT32:
    case Type::FP32: return 4;
    case Type::INT48: return 6;
    default: return 2;
  }
}

Term with_rank(Term x, size_t rank) { return reshape(x, joined(Shape(rank - x.rank(), 1), x.shape())); }

// Gives the operands one rank, and returns the shape of their result.
Shape align(Terms& operands) {
  Shape shape;
  for (const Term x : operands) shape = broadcast_shape(shape, x.shape());
  for (Term& x : operands) x = with_rank(x, shape.size());
  return shape;
}

Term product(Terms operands, int shift) {
  const Shape shape = align(operands);
  Writer& w = operands[0].writer();
  operands.push_back(number(w, Type::INT8, shift));
  return w.emit(Code::MUL, operands, operands[0].type(), shape);
}

// Weights are rearranged here, so that a compiler finds them constant.
Term rearranged(Term x, const Shape& shape, const Ints& strides, int64_t start) {
  const size_t width = width_of(x.type());
  const Bytes data = Bytes::uninitialized(element_count(shape) * width);
  StridedWalk source(shape, strides, start);
  for (size_t done = 0; done < data.size(); done += width)
    std::memcpy(data.data() + done, x->data.data() + source.next() * width, width);
  return x.writer().constant(x.type(), shape, data);
}

}  // namespace

Term constant(Writer& w, Type type, const Shape& shape, const Ints& values) {
  const size_t width = width_of(type);
  const Bytes data = Bytes::uninitialized(values.size() * width);
  for (size_t i = 0; i < values.size(); ++i) std::memcpy(data.data() + i * width, &values[i], width);
  return w.constant(type, shape, data);
}

Term floats(Writer& w, const Shape& shape, const Reals& values) {
  return w.constant(Type::FP32, shape, Tensor::of_reals({DType::kFloat32, shape}, values).bytes);
}

Term number(Writer& w, Type type, double value) {
  return type == Type::FP32 ? floats(w, {1}, {value}) : constant(w, type, {1}, {static_cast<int64_t>(value)});
}

Term Operand::beside(const Operand& other) const {
  return term_ ? term_ : reshape(number(other.term_.writer(), other.term_.type(), value_), {});
}

Term apply(Code code, Term x) {
  Terms operands{x};
  if (code == Code::NEGATE) operands.resize(3, number(x.writer(), x.type(), 0));
  return x.writer().emit(code, operands, x.type(), x.shape());
}

Term apply(Code code, Operand a, Operand b) {
  Terms operands{a.beside(b), b.beside(a)};
  if (code == Code::MUL) return product(operands, 0);
  const Shape shape = align(operands);
  Writer& w = operands[0].writer();
  Attribute attribute;
  if (code == Code::MAXIMUM) attribute = fb::CreateMaximumAttribute(w.file(), kPropagate).Union();
  if (code == Code::MINIMUM) attribute = fb::CreateMinimumAttribute(w.file(), kPropagate).Union();
  const bool compares = code == Code::EQUAL || code == Code::GREATER || code == Code::GREATER_EQUAL;
  return w.emit(code, operands, compares ? Type::BOOL : operands[0].type(), shape, attribute);
}

Term fraction_product(Operand a, Operand b) { return product({a.beside(b), b.beside(a)}, 31); }

Term rounding_shift(Term x, Operand bits) {
  Terms operands{x, bits.beside(x)};
  const Shape shape = align(operands);
  return x.writer().emit(Code::ARITHMETIC_RIGHT_SHIFT, operands, x.type(), shape,
                         fb::CreateArithmeticRightShiftAttribute(x.writer().file(), true).Union());
}

Term select(Term condition, Operand if_true, Operand if_false) {
  Terms operands{condition, if_true.beside(if_false), if_false.beside(if_true)};
  const Shape shape = align(operands);
  return condition.writer().emit(Code::SELECT, operands, operands[1].type(), shape);
}

Term cast(Term x, Type type) { return x.type() == type ? x : x.writer().emit(Code::CAST, {x}, type, x.shape()); }

Term clamp(Term x, double min, double max) {
  if (x.type() == Type::INT32) return minimum(maximum(x, min), max);
  Writer& w = x.writer();
  const auto low = w.blob(number(w, x.type(), min)->data);
  const auto high = w.blob(number(w, x.type(), max)->data);
  return w.emit(Code::CLAMP, {x}, x.type(), x.shape(),
                fb::CreateClampAttribute(w.file(), low, high, kPropagate).Union());
}

Term reduce(Code code, Term x, size_t axis) {
  Shape shape = x.shape();
  if (std::exchange(shape[axis], 1) == 1) return x;
  // The attribute table of every reduction has one of two forms.
  auto& file = x.writer().file();
  const auto along = static_cast<int32_t>(axis);
  const bool is_extreme = code == Code::REDUCE_MAX || code == Code::REDUCE_MIN;
  return x.writer().emit(code, {x}, x.type(), shape,
                         is_extreme ? fb::CreateReduceMaxAttribute(file, along, kPropagate).Union()
                                    : fb::CreateReduceSumAttribute(file, along).Union());
}

Term reshape(Term x, const Shape& shape) {
  if (x->code == Code::RESHAPE && x.shape() != shape) x = x->operands[0];
  if (x.shape() == shape) return x;
  Writer& w = x.writer();
  return x->data ? w.constant(x.type(), shape, x->data) : w.emit(Code::RESHAPE, {x, w.sizes(shape)}, x.type(), shape);
}

Term transpose(Term x, const Ints& permutation) {
  const Shape shape = permuted(x.shape(), permutation);
  Ints moved = permutation;
  std::erase_if(moved, [&](int64_t axis) { return x.shape()[axis] == 1; });
  if (std::ranges::is_sorted(moved)) return reshape(x, shape);
  if (x->data) return rearranged(x, shape, permuted(strides_of(x.shape()), permutation), 0);
  Writer& w = x.writer();
  return w.emit(Code::TRANSPOSE, {x}, x.type(), shape,
                fb::CreateTransposeAttribute(w.file(), w.list(permutation)).Union());
}

Term broadcast(Term x, const Shape& shape) {
  x = with_rank(x, shape.size());
  if (x.shape() == shape) return x;
  Ints copies = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) copies[axis] /= x.shape()[axis];
  return x.writer().emit(Code::TILE, {x, x.writer().sizes(copies)}, x.type(), shape);
}

Term slice(Term x, const Ints& starts, const Shape& counts) {
  if (counts == x.shape()) return x;
  Writer& w = x.writer();
  if (!x->data) return w.emit(Code::SLICE, {x, w.sizes(starts), w.sizes(counts)}, x.type(), counts);
  const Ints strides = strides_of(x.shape());
  int64_t start = 0;
  for (size_t axis = 0; axis < starts.size(); ++axis) start += starts[axis] * strides[axis];
  return rearranged(x, counts, strides, start);
}

Term slice_axis(Term x, size_t axis, int64_t start, int64_t count) {
  Ints starts(x.rank());
  Shape counts = x.shape();
  starts[axis] = start;
  counts[axis] = count;
  return slice(x, starts, counts);
}

Term pad(Term x, const Ints& before, const Ints& after, Term value) {
  Shape shape = x.shape();
  Ints padding;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] += before[axis] + after[axis];
    padding = joined(padding, {before[axis], after[axis]});
  }
  if (shape == x.shape()) return x;
  return x.writer().emit(Code::PAD, {x, x.writer().sizes(padding), reshape(value, {1})}, x.type(), shape);
}

Term pad_axis(Term x, size_t axis, int64_t before, int64_t after, double value) {
  Ints befores(x.rank());
  Ints afters(x.rank());
  befores[axis] = before;
  afters[axis] = after;
  return pad(x, befores, afters, number(x.writer(), x.type(), value));
}

Term concat(const Terms& parts, size_t axis) {
  if (parts.size() == 1) return parts[0];
  if (parts[0].type() == Type::INT16) {
    // EXT-INT16 has this, but Arm's validator allows it only from TOSA 1.1.
    Terms wide;
    for (const Term part : parts) wide.push_back(cast(part, Type::INT32));
    return cast(concat(wide, axis), Type::INT16);
  }
  if (std::ssize(parts) > kMostOperands) {
    Terms groups;
    for (ptrdiff_t first = 0; first < std::ssize(parts); first += kMostOperands) {
      const ptrdiff_t last = std::min(first + kMostOperands, std::ssize(parts));
      groups.push_back(concat({parts.begin() + first, parts.begin() + last}, axis));
    }
    return concat(groups, axis);
  }
  Shape shape = parts[0].shape();
  shape[axis] = 0;
  for (const Term part : parts) shape[axis] += part.shape()[axis];
  Writer& w = parts[0].writer();
  return w.emit(Code::CONCAT, parts, parts[0].type(), shape,
                fb::CreateConcatAttribute(w.file(), static_cast<int32_t>(axis)).Union());
}

// TOSA's GATHER picks rows from [batches, rows, columns], and does not take booleans.
Term gather(Term x, Term indices, size_t axis, size_t batch_axes) {
  if (x.type() == Type::BOOL) return cast(gather(cast(x, Type::INT8), indices, axis, batch_axes), Type::BOOL);
  const auto [all_outer, size, inner] = AxisSplit(x.shape(), axis);
  const int64_t batches = count_between(x.shape(), 0, batch_axes);
  const int64_t outer = all_outer / batches;
  const int64_t count = element_count(indices.shape()) / batches;
  const Term rows =
      reshape(transpose(reshape(x, {batches, outer, size, inner}), {0, 2, 1, 3}), {batches, size, outer * inner});
  const Term picked = x.writer().emit(Code::GATHER, {rows, reshape(indices, {batches, count})}, x.type(),
                                      {batches, count, outer * inner});
  const Shape shape = joined(joined(axes_between(x.shape(), 0, axis), axes_between(indices.shape(), batch_axes)),
                             axes_between(x.shape(), axis + 1));
  return reshape(transpose(reshape(picked, {batches, count, outer, inner}), {0, 2, 1, 3}), shape);
}

}  // namespace tensorlane::tosa
