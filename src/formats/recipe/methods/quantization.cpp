// The methods quantizeLinear and dequantizeLinear.
#include "ops/quantization.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "formats/recipe/method.h"

namespace tensorlane::recipe {
namespace {

LinearQuantization parameters_of(const MethodCall& call) {
  LinearQuantization p{call.operand("scale"), call.operand("zeroPoint"), {}};
  const Shape& blocks = p.scales.shape();
  call.optional("zeroPoint", blocks);
  const Shape& shape = call.input().shape();
  if (!std::ranges::equal(shape, blocks, [](int64_t size, int64_t count) { return size % count == 0; }))
    invalid("the scale ", blocks, " does not divide ", shape, " into blocks");
  for (size_t axis = 0; axis < shape.size(); ++axis) p.block.push_back(shape[axis] / blocks[axis]);
  return p;
}

Value dequantize(Builder& b, const MethodCall& call) {
  const LinearQuantization p = parameters_of(call);
  return b.convert(p.dequantize(b, call.input()), p.scales.dtype());
}

Value quantize(Builder& b, const MethodCall& call) { return parameters_of(call).quantize(b, call.input()); }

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
