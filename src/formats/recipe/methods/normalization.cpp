// Normalizations, and the softmax.
#include <array>
#include <utility>

#include "formats/recipe/method.h"
#include "ops/composites.h"

namespace tensorlane::recipe {
namespace {

constexpr double kEpsilon = 1e-5;

// An optional operand with one value for each index of an axis, laid out to broadcast over the input.
Value along(Builder& b, const MethodCall& call, const char* name, int64_t axis) {
  const Value x = call.input();
  const Value parameter = call.optional(name, {x.dim(axis)});
  return parameter ? b.reshape(parameter, joined({x.dim(axis)}, Shape(x.rank() - 1 - axis, 1))) : parameter;
}

Value scale_and_shift(Builder& b, const MethodCall& call, Value y, int64_t axis) {
  if (const Value scale = along(b, call, "scale", axis)) y = b.mul(y, scale);
  const Value bias = along(b, call, "bias", axis);
  return bias ? b.add(y, bias) : y;
}

Value batch_normalization(Builder& b, const MethodCall& call) {
  const auto axis = static_cast<int64_t>(resolve_axis(call.integer("axis", 1), call.input().rank()));
  call.operand("mean");
  call.operand("variance");
  const Value variance = b.add(along(b, call, "variance", axis), b.scalar(call.number("epsilon", kEpsilon)));
  const Value centered = b.sub(call.input(), along(b, call, "mean", axis));
  return scale_and_shift(b, call, b.div(centered, b.unary(UnaryOp::kSqrt, variance)), axis);
}

Value instance_normalization(Builder& b, const MethodCall& call) {
  const bool channels_last = call.choice("layout", {"nchw", "nhwc"}) == "nhwc";
  const Value y =
      layer_norm(b, call.input(), {}, {}, channels_last ? Ints{1, 2} : Ints{2, 3}, call.number("epsilon", kEpsilon));
  return scale_and_shift(b, call, y, channels_last ? 3 : 1);
}

Value layer_normalization(Builder& b, const MethodCall& call) {
  Ints after_batch = iota(call.input().rank());
  std::erase(after_batch, 0);
  return layer_norm(b, call.input(), call.optional("scale"), call.optional("bias"), call.axes(after_batch),
                    call.number("epsilon", kEpsilon));
}

Value softmax(Builder& b, const MethodCall& call) {
  Ints order = iota(call.input().rank());
  std::erase(order, call.axis());
  order.push_back(call.axis());
  return b.transpose(b.softmax(b.transpose(call.input(), order), {}, Denormals::kExact), inverse_of(order));
}

constexpr auto kBatch = std::to_array<Rule>({{"input", kFloats, 1},
                                             {"mean", kFloats, 1, 1},
                                             {"variance", kFloats, 1, 1},
                                             {"scale", kFloats, 1, 1},
                                             {"bias", kFloats, 1, 1},
                                             {"output", kFloats, 1}});
constexpr auto kInstance = std::to_array<Rule>(
    {{"input", kFloats, 4, 4}, {"scale", kFloats, 1, 1}, {"bias", kFloats, 1, 1}, {"output", kFloats, 4, 4}});
constexpr auto kLayer =
    std::to_array<Rule>({{"input", kFloats}, {"scale", kFloats}, {"bias", kFloats}, {"output", kFloats}});
constexpr auto kSoftmax = std::to_array<Rule>({{"input", kFloats, 1}, {"output", kFloats, 1}});

constexpr auto kMethods = std::to_array<Method>({
    {"batchNormalization", batch_normalization, kBatch},
    {"instanceNormalization", instance_normalization, kInstance},
    {"layerNormalization", layer_normalization, kLayer},
    {"softmax", softmax, kSoftmax},
});

}  // namespace

Methods normalization_methods() { return kMethods; }

}  // namespace tensorlane::recipe
