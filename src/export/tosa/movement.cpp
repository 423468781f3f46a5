// Translates the nodes that only move elements.
#include <cstdlib>

#include "base/error.h"
#include "export/tosa/site.h"

namespace tensorlane::tosa {
namespace {

// Keeps the first of every `stride` elements along an axis.
Term thin_out(Term x, size_t axis, int64_t stride, int64_t count) {
  Shape shape = x.shape();
  const auto [outer, size, inner] = AxisSplit(shape, axis);
  shape[axis] = count;
  const Term groups = reshape(pad_axis(x, axis, 0, count * stride - size), {outer, count, stride, inner});
  return reshape(slice_axis(groups, 2, 0, 1), shape);
}

}  // namespace

Term translate(const Select& /*choice*/, const Site& site) {
  return select(site.input(2), site.input(0), site.input(1));
}

Term translate(const Reshape& /*reshaping*/, const Site& site) {
  const DType from = site.element().dtype();
  const DType to = site.result().dtype();
  Term x = site.input();
  if (from != to) {
    if (size_of(from) != 1 || type_of(to) != Type::INT8) unsupported("TOSA cannot read the bits of ", from, " as ", to);
    x = cast(x, Type::INT8);
    if (held(0, from) != held(0, to)) x = apply(Code::BITWISE_XOR, x, -128);
  }
  return reshape(x, site.shape());
}

Term translate(const Transpose& transposition, const Site& site) {
  return transpose(site.input(), transposition.permutation);
}

Term translate(const Broadcast& /*broadcasting*/, const Site& site) { return broadcast(site.input(), site.shape()); }

Term translate(const Concat& joining, const Site& site) {
  Terms parts;
  for (const Value part : site.node.inputs) parts.push_back(site.term_of(part));
  return concat(parts, joining.axis);
}

// SLICE has no strides. So this slices out the bounding box, then reverses it and drops the elements between the
// strides.
Term translate(const Slice& range, const Site& site) {
  const Shape& counts = site.shape();
  Ints starts = range.starts;
  Shape box = counts;
  for (size_t axis = 0; axis < box.size(); ++axis) {
    box[axis] = (counts[axis] - 1) * std::abs(range.strides[axis]) + 1;
    if (range.strides[axis] < 0) starts[axis] -= box[axis] - 1;
  }
  Term x = slice(site.input(), starts, box);
  for (size_t axis = 0; axis < box.size(); ++axis) {
    if (range.strides[axis] < 0 && box[axis] > 1) {
      x = site.w.emit(Code::REVERSE, {x}, x.type(), x.shape(),
                      fb::CreateReverseAttribute(site.w.file(), static_cast<int32_t>(axis)).Union());
    }
    if (box[axis] > counts[axis]) x = thin_out(x, axis, std::abs(range.strides[axis]), counts[axis]);
  }
  return x;
}

Term translate(const Pad& padding, const Site& site) {
  const Term value = constant(site.w, Tensor::filled(site.result(), padding.value));
  if (site.node.inputs[0].count() == 0) return broadcast(value, site.shape());
  return pad(site.input(), padding.before, padding.after, value);
}

Term translate(const Gather& gathering, const Site& site) {
  const int64_t size = site.input().shape()[gathering.axis];
  Term indices = site.centered(1);
  const auto count = static_cast<double>(size);
  if (gathering.rule != IndexRule::kChecked) indices = indices + cast(less(indices, 0), Type::INT32) * count;
  if (gathering.rule == IndexRule::kClamped) indices = clamp(indices, 0, count - 1);
  return gather(site.input(), indices, gathering.axis, gathering.batch_axes);
}

Term translate(const FlatIndex& index, const Site& site) {
  if (index.rule != IndexRule::kChecked) unsupported("it has no translation for negative indices");
  const Term steps = site.centered() * constant(site.w, Type::INT32, {std::ssize(index.strides)}, index.strides);
  return reshape(reduce(Code::REDUCE_SUM, steps, steps.rank() - 1), site.shape());
}

}  // namespace tensorlane::tosa
