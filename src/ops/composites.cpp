#include "ops/composites.h"

#include <algorithm>
#include <utility>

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

std::array<Value, 2> split_complex(Builder& b, Value x) {
  if (!is_complex(x.dtype())) invalid("expected complex numbers, found ", x.type());
  const Value pairs =
      b.reinterpret(x, {x.dtype() == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64, {x.count(), 2}});
  return {b.reshape(b.slice_axis(pairs, 1, 0, 1), x.shape()), b.reshape(b.slice_axis(pairs, 1, 1, 1), x.shape())};
}

Value join_complex(Builder& b, Value real, Value imaginary) {
  const Value pairs = b.concat({b.reshape(real, {real.count(), 1}), b.reshape(imaginary, {real.count(), 1})}, 1);
  return b.reinterpret(pairs, {real.dtype() == DType::kFloat32 ? DType::kComplex64 : DType::kComplex128, real.shape()});
}

Value tiled(Builder& b, Value x, const Ints& copies) {
  for (size_t axis = 0; axis < copies.size(); ++axis) {
    const auto [outer, size, inner] = AxisSplit(x.shape(), axis);
    Shape shape = x.shape();
    shape[axis] *= copies[axis];
    x = b.reshape(b.broadcast(b.reshape(x, {outer, 1, size * inner}), {outer, copies[axis], size * inner}), shape);
  }
  return x;
}

Value round_rows(Builder& b, Value x, DynamicRange mode) {
  const auto nearest = [&](Value v) {
    const Value size = b.unary(UnaryOp::kFloor, b.add(b.unary(UnaryOp::kAbs, v), b.scalar(0.5)));
    return b.mul(size, b.unary(UnaryOp::kSign, v));
  };
  // The least range keeps a row of zeros from being divided by 0.
  constexpr Bounds kRange{.min = 1e-30F};
  if (mode == DynamicRange::kSymmetric) {
    const Value range = b.clamp(b.reduce(ReduceOp::kMax, b.unary(UnaryOp::kAbs, x), {1}, true), kRange);
    return b.mul(nearest(b.mul(x, b.div(b.scalar(127), range))), b.div(range, b.scalar(127)));
  }
  const Value low = b.clamp(b.reduce(ReduceOp::kMin, x, {1}, true), {.max = 0});
  const Value high = b.clamp(b.reduce(ReduceOp::kMax, x, {1}, true), {.min = 0});
  const Value range = b.sub(high, low, {.bounds = kRange});
  const Value scale = b.div(range, b.scalar(255));
  const Value zero_point = nearest(b.sub(b.scalar(-128), b.mul(b.div(low, range), b.scalar(255))));
  const Value stored = b.clamp(nearest(b.add(zero_point, b.mul(x, b.div(b.scalar(1), scale)))), {-128, 127});
  return b.mul(b.sub(stored, zero_point), scale);
}

Value dequantized_rows(Builder& b, Value table, Value ids) {
  const auto& [scales, zero_points, axis, ties_to_even] = *table.element().quantization();
  const auto for_each_id = [&](const Reals& values) {
    return b.gather(b.constant(Tensor::of_reals({{}, joined({table.dim(0)}, Shape(table.rank() - 1, 1))}, values)), ids,
                    0);
  };
  const Value rows =
      b.convert(b.gather(b.reinterpret(table, ElementType(table.dtype(), 1, 0)), ids, 0), DType::kFloat32);
  return b.mul(b.sub(rows, for_each_id({zero_points.begin(), zero_points.end()})),
               for_each_id({scales.begin(), scales.end()}));
}

Value rms_norm(Builder& b, Value x, double epsilon) {
  const Value power = b.reduce(ReduceOp::kMean, b.unary(UnaryOp::kSquare, x), {-1}, true);
  return b.mul(x, b.unary(UnaryOp::kRsqrt, b.add(power, b.scalar(epsilon))));
}

Value layer_norm(Builder& b, Value x, Value scale, Value bias, const Ints& axes, double epsilon) {
  const Value centered = b.sub(x, b.reduce(ReduceOp::kMean, x, axes, true));
  const Value variance = b.reduce(ReduceOp::kMean, b.unary(UnaryOp::kSquare, centered), axes, true);
  Value y = b.mul(centered, b.unary(UnaryOp::kRsqrt, b.add(variance, b.scalar(epsilon, x.element()))));
  if (scale) y = b.mul(y, align_parameter(b, scale, x, axes));
  return bias ? b.add(y, align_parameter(b, bias, x, axes)) : y;
}

}  // namespace tensorlane
