#include "graph/composites.h"

#include <algorithm>

#include "base/error.h"
#include "graph/shape_rules.h"

namespace tensorlane {
namespace {

// Lays a parameter of a layer normalization out so that it broadcasts over `x`.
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

}  // namespace

Value layer_norm(Builder& b, Value x, Value scale, Value bias, const Ints& axes, double epsilon) {
  const Value centered = b.sub(x, b.reduce(ReduceOp::kMean, x, axes, true));
  const Value variance = b.reduce(ReduceOp::kMean, b.unary(UnaryOp::kSquare, centered), axes, true);
  Value y = b.mul(centered, b.unary(UnaryOp::kRsqrt, b.add(variance, b.scalar(epsilon, x.element()))));
  if (scale) y = b.mul(y, align_parameter(b, scale, x, axes));
  return bias ? b.add(y, align_parameter(b, bias, x, axes)) : y;
}

}  // namespace tensorlane
