#include "ops/quantization.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "graph/block_quantized.h"

namespace tensorlane {
namespace {

// The narrowest float that holds every integer of a type.
DType float_for(DType integer) { return size_of(integer) > 2 ? DType::kFloat64 : DType::kFloat32; }

}  // namespace

Value spread_over_blocks(Builder& b, Value parameter, const Shape& block, const Shape& shape) {
  if (parameter.rank() != shape.size() || block.size() != shape.size())
    invalid(parameter.type(), " cannot scale ", shape, " in blocks of ", block);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Shape sizes = parameter.shape();
    const AxisSplit split(sizes, axis);
    if (split.size == 1 || block[axis] == 1) continue;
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

std::optional<ElementType> LinearQuantization::element() const {
  if (!scales.is_constant() || !zero_points.is_constant() || zero_points.dtype() == DType::kUint32) return {};
  const int64_t count = scales.count();
  const size_t axis = count == 1 ? 0 : std::ranges::find(scales.shape(), count) - scales.shape().begin();
  if (count == 0 || (count > 1 && (axis == block.size() || block[axis] != 1))) return {};
  const Reals factors = read_reals(scales.constant().tensor());
  if (!std::ranges::all_of(factors, [](double each) { return each > 0 && std::isfinite(each); })) return {};
  Ints zeros = read_integers(zero_points.constant().tensor());
  zeros.resize(count, zeros[0]);
  return ElementType(zero_points.dtype(), {{factors.begin(), factors.end()}, {zeros.begin(), zeros.end()}, axis, true});
}

Value LinearQuantization::dequantize(Builder& b, Value x) const {
  const auto type = element();
  return type ? b.dequantize(b.reinterpret(x, *type)) : dequantize_blocks(b, x, scales, zero_points, block);
}

Value LinearQuantization::quantize(Builder& b, Value x) const {
  const DType stored = zero_points.dtype();
  const DType wide = float_for(stored);
  const bool is_narrow = wide == DType::kFloat32;
  if (const auto type = element(); type && is_narrow && x.dtype() == DType::kFloat32)
    return b.reinterpret(b.convert(x, *type), stored);
  const auto spread = [&](Value parameter) { return spread_over_blocks(b, parameter, block, x.shape()); };
  const Value steps = b.convert(b.unary(UnaryOp::kRoundEven, b.div(x, spread(scales))), wide);
  // Our cast saturates, but a browser's need not.
  const auto [min, max] = range_of(stored);
  const Bounds bounds = is_narrow ? Bounds{static_cast<float>(min), static_cast<float>(max)} : Bounds{};
  return b.convert(b.add(steps, spread(b.convert(zero_points, wide)), {.bounds = bounds}), stored);
}

}  // namespace tensorlane
