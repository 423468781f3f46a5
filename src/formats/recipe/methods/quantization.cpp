// Quantizing and its inverse. Where it can, the scale becomes part of a type, which integer kernels need.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "formats/recipe/method.h"

namespace tensorlane::recipe {
namespace {

struct Parameters {
  explicit Parameters(const MethodCall& call) : scale(call.operand("scale")), zero_point(call.operand("zeroPoint")) {
    call.optional("zeroPoint", scale.shape());
    const Shape& shape = call.input().shape();
    if (!std::ranges::equal(shape, scale.shape(), [](int64_t size, int64_t blocks) { return size % blocks == 0; }))
      invalid("the scale ", scale.shape(), " does not divide ", shape, " into blocks");
  }

  // There is one if they are constants, for the whole tensor or along one axis, and the scales are positive.
  std::optional<ElementType> element(const Shape& shape) const {
    if (!scale.is_constant() || !zero_point.is_constant() || zero_point.dtype() == DType::kUint32) return {};
    const size_t axis = std::ranges::find(scale.shape(), scale.count()) - scale.shape().begin();
    if (scale.count() > 1 && (axis == shape.size() || shape[axis] != scale.count())) return {};
    const Reals scales = read_reals(scale.constant().tensor());
    const Ints zero_points = read_integers(zero_point.constant().tensor());
    if (!std::ranges::all_of(scales, [](double each) { return each > 0 && std::isfinite(each); })) return {};
    return ElementType(
        zero_point.dtype(),
        {{scales.begin(), scales.end()}, {zero_points.begin(), zero_points.end()}, scale.count() > 1 ? axis : 0, true});
  }

  // A float that holds every stored integer.
  DType wide() const { return size_of(zero_point.dtype()) > 1 ? DType::kFloat64 : DType::kFloat32; }

  Value scale;
  Value zero_point;
};

// Repeats a parameter over its block, where broadcasting would not.
Value spread(Builder& b, Value parameter, DType dtype, const Shape& shape) {
  parameter = b.convert(parameter, dtype);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Shape sizes = parameter.shape();
    const AxisSplit split(sizes, axis);
    if (split.size == 1) continue;
    sizes[axis] = shape[axis];
    const Value column = b.reshape(parameter, {split.outer * split.size, 1, split.inner});
    parameter = b.reshape(b.broadcast(column, {column.dim(0), shape[axis] / split.size, split.inner}), sizes);
  }
  return parameter;
}

Value dequantize(Builder& b, const MethodCall& call) {
  const Parameters p(call);
  const Value x = call.input();
  if (const auto element = p.element(x.shape())) return b.dequantize(b.reinterpret(x, *element));
  const Value zero_point = spread(b, p.zero_point, p.wide(), x.shape());
  const Value steps = b.sub(b.convert(x, p.wide()), zero_point);
  return b.convert(b.mul(steps, spread(b, p.scale, p.wide(), x.shape())), DType::kFloat32);
}

Value quantize(Builder& b, const MethodCall& call) {
  const Parameters p(call);
  const Value x = call.input();
  const DType stored = p.zero_point.dtype();
  const bool is_narrow = p.wide() == DType::kFloat32;
  if (const auto element = p.element(x.shape()); element && is_narrow)
    return b.reinterpret(b.convert(x, *element), stored);
  const Value steps =
      b.convert(b.unary(UnaryOp::kRoundEven, b.div(x, spread(b, p.scale, x.dtype(), x.shape()))), p.wide());
  // Our cast saturates, but a browser's need not.
  const auto [min, max] = range_of(stored);
  const Bounds bounds = is_narrow ? Bounds{static_cast<float>(min), static_cast<float>(max)} : Bounds{};
  return b.convert(b.add(steps, spread(b, p.zero_point, p.wide(), x.shape()), {.bounds = bounds}), stored);
}

constexpr Types kStored = kNibbles | types(DType::kInt8, DType::kUint8, DType::kInt32, DType::kUint32);
constexpr auto kDequantize =
    std::to_array<Rule>({{"input", kStored}, {"scale", kFloats}, {"zeroPoint", kStored}, {"output", kFloats}});
constexpr auto kQuantize =
    std::to_array<Rule>({{"input", kFloats}, {"scale", kFloats}, {"zeroPoint", kStored}, {"output", kStored}});

constexpr auto kMethods = std::to_array<Method>({
    {"dequantizeLinear", dequantize, kDequantize},
    {"quantizeLinear", quantize, kQuantize},
});

}  // namespace

Methods quantization_methods() { return kMethods; }

}  // namespace tensorlane::recipe
