#include "ops/quantization.h"

#include "base/error.h"
#include "graph/block_quantized.h"

namespace tensorlane {

Value spread_over_blocks(Builder& b, Value parameter, const Shape& block, const Shape& shape) {
  if (parameter.rank() != shape.size() || block.size() != shape.size())
    invalid(parameter.type(), " cannot scale ", shape, " in blocks of ", block);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Shape sizes = parameter.shape();
    const AxisSplit split(sizes, axis);
    if (split.size == 1) continue;
    const Value column = b.reshape(parameter, {split.outer * split.size, 1, split.inner});
    const Value repeated = b.broadcast(column, {column.dim(0), block[axis], split.inner});
    sizes[axis] *= block[axis];
    parameter = b.slice_axis(b.reshape(repeated, sizes), static_cast<int64_t>(axis), 0, shape[axis]);
  }
  return parameter;
}

Value dequantize_blocks(Builder& b, Value values, Value scales, Value zero_points, const Shape& block) {
  if (values.is_constant() && scales.is_constant() && (!zero_points || zero_points.is_constant())) {
    const BlockQuantized blocks{values.constant(), scales.constant(),
                                zero_points ? zero_points.constant() : ConstantTensor(), block};
    return b.constant(dequantized(blocks));
  }
  const DType wide = float_for(values.dtype());
  const auto spread = [&](Value parameter) {
    return spread_over_blocks(b, b.convert(parameter, wide), block, values.shape());
  };
  Value steps = b.convert(values, wide);
  if (zero_points) steps = b.sub(steps, spread(zero_points));
  return b.convert(b.mul(steps, spread(scales)), DType::kFloat32);
}

}  // namespace tensorlane
