#include "formats/onnx/operators/formulas.h"

#include <utility>

#include "base/budget.h"
#include "graph/shape_rules.h"

namespace tensorlane::onnx {

Value times(Builder& b, Value x, double factor) { return factor == 1 ? x : b.mul(x, like(b, x, factor)); }

Value add_term(Builder& b, Value x, Value term) { return term ? b.add(x, term).require_shape(x.shape()) : x; }

Value stored_as(Builder& b, Value y, DType dtype) {
  return is_half(dtype) && y.dtype() == DType::kFloat32 ? b.narrow(y, dtype) : b.convert(y, dtype);
}

Value int64s(Builder& b, const Ints& values, const Shape& shape) {
  return b.constant(Tensor::of_integers({DType::kInt64, shape}, values));
}

Value positions_along(Builder& b, size_t rank, size_t axis, int64_t count) {
  Shape shape(rank, 1);
  shape[axis] = count;
  charge_work(static_cast<double>(TensorType{DType::kInt64, shape}.byte_size()));
  return int64s(b, iota(count), shape);
}

Value each_real(Builder& b, Value x, double (*function)(double)) {
  if (!is_float(x.dtype())) malformed("expected floats, found ", x.type());
  const auto kernel = [function](Tensors in, Tensors out) {
    Reals values = read_reals(in[0]);
    for (double& value : values) value = function(value);
    write_reals(values, out[0]);
  };
  return b.opaque_one({x}, x.type(), kernel, Formula::kEachElement);
}

Ints swapped_with_last(size_t rank, int64_t axis) {
  Ints order = iota(rank);
  const size_t resolved = resolve_axis(axis, rank);
  std::swap(order[resolved], order.back());
  return order;
}

Value flattened_at(Builder& b, Value x, size_t axis) {
  return b.reshape(x, {count_between(x.shape(), 0, axis), count_between(x.shape(), axis, x.rank())});
}

Ints distinct_axes(Ints axes, size_t rank) {
  if (sorted_axes(axes, rank).size() != axes.size()) invalid("the axes ", axes, " have a repeat");
  for (int64_t& axis : axes) axis = static_cast<int64_t>(resolve_axis(axis, rank));
  return axes;
}

}  // namespace tensorlane::onnx
