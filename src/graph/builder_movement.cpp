// The builder's nodes that move elements without looking at them.
#include <algorithm>

#include "base/error.h"
#include "graph/builder.h"
#include "graph/shape_rules.h"

namespace tensorlane {
namespace {

void require_same_element(Value a, Value b) {
  if (a.element() != b.element()) malformed("cannot mix ", a.type(), " with ", b.type());
}

void require_indices(Value indices) {
  if (!is_integer(indices.dtype())) malformed("indices cannot be ", indices.type());
}

}  // namespace

Value Builder::emit_movement(Op op, const Values& inputs, const Shape& shape) {
  if (inputs[0].element().is_per_channel())
    unsupported("cannot move the elements of a tensor with a scale for each channel");
  return emit_one(std::move(op), inputs, {inputs[0].element(), shape});
}

Value Builder::reshape(Value x, const Shape& shape) {
  const Shape target = reshape_shape(x.shape(), shape);
  return target == x.shape() ? x : emit_movement(Reshape{}, {x}, target);
}

Value Builder::expand_dims(Value x, int64_t axis) {
  Shape sizes = x.shape();
  sizes.insert(sizes.begin() + static_cast<ptrdiff_t>(resolve_axis(axis, x.rank() + 1)), 1);
  return reshape(x, sizes);
}

Value Builder::reinterpret(Value x, const TensorType& type) {
  if (type == x.type()) return x;
  if (type.byte_size() != x.type().byte_size() || (type.dtype() == DType::kString) != (x.dtype() == DType::kString)) {
    invalid("cannot read ", x.type(), " as ", type);
  }
  return emit_one(Reshape{}, {x}, type);
}

Value Builder::transpose(Value x, const Ints& permutation) {
  const Shape shape = transpose_shape(x.shape(), permutation);
  Ints moved = permutation;
  std::erase_if(moved, [&](int64_t axis) { return x.shape()[axis] == 1; });
  ElementType element = x.element();
  if (element.is_per_channel()) {
    Quantization quantization = *element.quantization();
    quantization.axis = std::ranges::find(permutation, static_cast<int64_t>(quantization.axis)) - permutation.begin();
    element = {x.dtype(), quantization};
  }
  if (std::ranges::is_sorted(moved)) return reinterpret(x, {element, shape});
  return emit_one(Transpose{permutation}, {x}, {element, shape});
}

Value Builder::swap_last_axes(Value x) {
  Ints permutation = iota(x.rank());
  std::swap(permutation[resolve_axis(-2, x.rank())], permutation.back());
  return transpose(x, permutation);
}

Value Builder::broadcast(Value x, const Shape& shape) {
  if (broadcast_shape(x.shape(), shape) != shape) invalid("cannot broadcast ", x.shape(), " to ", shape);
  return element_count(shape) == x.count() ? reshape(x, shape) : emit_movement(Broadcast{}, {x}, shape);
}

Value Builder::select(Value condition, Value if_true, Value if_false) {
  if (condition.dtype() != DType::kBool) malformed("a condition cannot be ", condition.type());
  require_same_element(if_true, if_false);
  const Shape shape = broadcast_shape(condition.shape(), broadcast_shape(if_true.shape(), if_false.shape()));
  return emit_movement(Select{}, {if_true, if_false, condition}, shape);
}

Value Builder::concat(const Values& parts, int64_t axis) {
  std::vector<Shape> shapes;
  for (const Value part : parts) {
    require_same_element(parts[0], part);
    shapes.push_back(part.shape());
  }
  const size_t resolved = parts.empty() ? 0 : resolve_axis(axis, parts[0].rank());
  const Shape shape = concat_shape(shapes, resolved);
  Values filled = parts;
  if (element_count(shape) > 0) std::erase_if(filled, [](Value part) { return part.count() == 0; });
  return filled.size() == 1 ? filled[0] : emit_movement(Concat{resolved}, filled, shape);
}

Value Builder::slice(Value x, const Slice& slice, const Shape& counts) {
  const Shape shape = slice_shape(x.shape(), slice, counts);
  const bool whole = shape == x.shape() && std::ranges::all_of(slice.starts, [](int64_t start) { return start == 0; });
  return whole ? x : emit_movement(slice, {x}, shape);
}

Value Builder::slice_axis(Value x, int64_t axis, int64_t start, int64_t count, int64_t stride) {
  const size_t resolved = resolve_axis(axis, x.rank());
  Slice range{Ints(x.rank(), 0), Ints(x.rank(), 1)};
  Shape counts = x.shape();
  range.starts[resolved] = start;
  range.strides[resolved] = stride;
  counts[resolved] = count;
  return slice(x, range, counts);
}

Value Builder::reverse(Value x, int64_t axis) {
  return x.dim(axis) < 2 ? x : slice_axis(x, axis, x.dim(axis) - 1, x.dim(axis), -1);
}

Value Builder::pad(Value x, const Pad& pad) {
  const Shape shape = pad_shape(x.shape(), pad);
  if (pad.value != 0 && (x.dtype() == DType::kString || is_complex(x.dtype()))) unsupported("cannot pad ", x.type());
  return shape == x.shape() ? x : emit_movement(pad, {x}, shape);
}

Value Builder::gather(Value x, Value indices, int64_t axis, size_t batch_axes) {
  return gather(x, indices, Gather{resolve_axis(axis, x.rank()), batch_axes});
}

Value Builder::gather(Value x, Value indices, const Gather& gather) {
  require_indices(indices);
  const Shape shape = gather_shape(x.shape(), indices.shape(), gather);
  if (element_count(shape) > 0) {
    for (const int64_t index : constant_integers(indices)) resolve_index(index, x.shape()[gather.axis], gather.rule);
  }
  return emit_movement(gather, {x, reinterpret(indices, indices.dtype())}, shape);
}

Value Builder::flat_index(Value coordinates, const FlatIndex& index) {
  require_indices(coordinates);
  if (coordinates.dim(-1) != std::ssize(index.sizes) || index.strides.size() != index.sizes.size())
    invalid("the indices ", coordinates.shape(), " do not address ", index.sizes);
  return emit_one(index, {reinterpret(coordinates, coordinates.dtype())},
                  {DType::kInt32, reduce_shape(coordinates.shape(), {-1}, false)});
}

Value Builder::scatter(Value x, const Shape& shape, Value indices, Value updates, Scatter scatter) {
  require_same_element(x, updates);
  require_indices(indices);
  if (shape.empty() || broadcast_shape(x.shape(), shape) != shape)
    invalid("cannot scatter into ", shape, " from ", x.shape());
  updates.require_shape(joined(indices.shape(), axes_between(shape, 1)));
  if (scatter.reduction &&
      (scatter.reduction == ReduceOp::kMean || x.dtype() == DType::kString || is_complex(x.dtype())))
    unsupported("cannot combine ", updates.type());
  if (element_count(shape) > 0) check_rows(constant_integers(indices), shape[0], scatter);
  return emit_movement(scatter, {x, reinterpret(indices, indices.dtype()), updates}, shape);
}

Value Builder::update_slice(Value x, Value update, Value starts) {
  require_same_element(x, update);
  require_indices(starts.require_shape({std::ssize(x.shape())}));
  slice_shape(x.shape(), {Ints(x.rank(), 0), Ints(x.rank(), 1)}, update.shape());
  if (update.shape() == x.shape()) return update;
  if (update.count() == 0) return x;
  return emit_movement(UpdateSlice{}, {x, update, reinterpret(starts, starts.dtype())}, x.shape());
}

}  // namespace tensorlane
