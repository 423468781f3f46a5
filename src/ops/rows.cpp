#include "ops/rows.h"

namespace tensorlane {

Value round_rows(Builder& b, Value x, DynamicRange mode) {
  if (mode == DynamicRange::kCentered) return x;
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

}  // namespace tensorlane
