// The methods quantizeLinear and dequantizeLinear. Where it can, the scale becomes part of a type, which integer
// kernels need.
#include "ops/quantization.h"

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
    for (size_t axis = 0; axis < shape.size(); ++axis) block.push_back(shape[axis] / scale.shape()[axis]);
  }

  // A quantized type can stand for the parameters if they are constants, for the whole tensor or along one axis, and
  // the scales are positive.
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

  Value scale;
  Value zero_point;
  Shape block;
};

Value dequantize(Builder& b, const MethodCall& call) {
  const Parameters p(call);
  const Value x = call.input();
  const auto element = p.element(x.shape());
  return b.convert(
      element ? b.dequantize(b.reinterpret(x, *element)) : dequantize_blocks(b, x, p.scale, p.zero_point, p.block),
      p.scale.dtype());
}

Value quantize(Builder& b, const MethodCall& call) {
  const Parameters p(call);
  const Value x = call.input();
  const DType stored = p.zero_point.dtype();
  const DType wide = float_for(stored);
  const bool is_narrow = wide == DType::kFloat32;
  if (const auto element = p.element(x.shape()); element && is_narrow)
    return b.reinterpret(b.convert(x, *element), stored);
  const auto spread = [&](Value parameter) { return spread_over_blocks(b, parameter, p.block, x.shape()); };
  const Value steps = b.convert(b.unary(UnaryOp::kRoundEven, b.div(x, spread(p.scale))), wide);
  // Our cast saturates, but a browser's need not.
  const auto [min, max] = range_of(stored);
  const Bounds bounds = is_narrow ? Bounds{static_cast<float>(min), static_cast<float>(max)} : Bounds{};
  return b.convert(b.add(steps, spread(b.convert(p.zero_point, wide)), {.bounds = bounds}), stored);
}

constexpr Types kStored = kNibbles | types(DType::kInt8, DType::kUint8, DType::kInt32, DType::kUint32);
constexpr auto kDequantize =
    std::to_array<Rule>({{"input", kStored}, {"scale", kFloats}, {"zeroPoint", kStored}, {"output", kFloats}});
constexpr auto kQuantize =
    std::to_array<Rule>({{"input", kFloats}, {"scale", kFloats}, {"zeroPoint", kStored}, {"output", kStored}});

constexpr auto kMethods = std::to_array<Method>({
    {"dequantizeLinear", dequantize, kDequantize, Halves::kKept},
    {"quantizeLinear", quantize, kQuantize},
});

}  // namespace

Methods quantization_methods() { return kMethods; }

}  // namespace tensorlane::recipe
