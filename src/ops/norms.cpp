#include "ops/norms.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "graph/shape_rules.h"

namespace tensorlane {
namespace {

// Lays a parameter of a normalization out so that it broadcasts over `x`.
Value align_parameter(Builder& b, Value parameter, Value x, const Ints& axes) {
  const Shape expected = layer_norm_parameter_shape(x.shape(), axes);
  if (parameter.shape() != expected) {
    invalid("normalizing axes ", axes, " of ", x.shape(), " needs parameters of ", expected, ", not ",
            parameter.shape());
  }
  Ints order;
  Shape shape(x.rank(), 1);
  for (const int64_t axis : sorted_axes(axes, x.rank())) {
    const auto is_axis = [&](int64_t given) { return std::cmp_equal(resolve_axis(given, x.rank()), axis); };
    order.push_back(std::ranges::find_if(axes, is_axis) - axes.begin());
    shape[axis] = x.dim(axis);
  }
  return b.reshape(b.transpose(parameter, order), shape);
}

Value define_normalization(Builder& b, const Node& node, const Values& inputs) {
  const auto& norm = *node.as<Normalization>();
  Value x = inputs[0];
  if (norm.op == NormOp::kLayer) x = b.sub(x, b.reduce(ReduceOp::kMean, x, norm.axes, true));
  const Value power = b.reduce(ReduceOp::kMean, b.unary(UnaryOp::kSquare, x), norm.axes, true);
  const DType precise = x.dtype() == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  Value y = b.mul(x, b.unary(UnaryOp::kRsqrt, b.add(power, b.scalar(norm.epsilon, precise))));
  if (norm.has_scale) y = b.mul(y, inputs[1]);
  return norm.has_bias ? b.add(y, inputs.back()) : y;
}

}  // namespace

Value normalize(Builder& b, NormOp op, Value x, Value scale, Value bias, const Ints& axes, double epsilon) {
  layer_norm_parameter_shape(x.shape(), axes);  // Checks the axes.
  Values inputs{x};
  for (const Value parameter : {scale, bias}) {
    if (parameter) inputs.push_back(align_parameter(b, parameter, x, axes));
  }
  for (const Value input : inputs) {
    if (!is_float(input.dtype())) malformed("expected floats, found ", input.type());
  }
  const Normalization norm{{define_normalization}, op, sorted_axes(axes, x.rank()), epsilon, static_cast<bool>(scale),
                           static_cast<bool>(bias)};
  return b.emit(norm, inputs, {x.type()})[0];
}

Value along_axis(Builder& b, Value parameter, Value x, int64_t axis) {
  if (parameter.count() != 1 && parameter.count() != x.dim(axis))
    invalid(parameter.type(), " does not match axis ", axis, " of ", x.shape());
  return b.reshape(parameter, joined({-1}, Shape(x.rank() - 1 - resolve_axis(axis, x.rank()), 1)));
}

Value scale_and_shift(Builder& b, Value x, Value scale, Value bias, int64_t axis) {
  const Value y = scale ? b.mul(x, along_axis(b, scale, x, axis)) : x;
  return bias ? b.add(y, along_axis(b, bias, x, axis)) : y;
}

}  // namespace tensorlane
