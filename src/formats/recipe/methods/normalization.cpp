// Normalizations, and the softmax.
#include <array>
#include <utility>

#include "formats/recipe/method.h"
#include "ops/norms.h"

namespace tensorlane::recipe {
namespace {

constexpr double kEpsilon = 1e-5;

// Applies the optional scale and bias, which have one value for each index of an axis.
Value with_parameters(Builder& b, const MethodCall& call, Value y, int64_t axis) {
  const Value scale = call.optional("scale", {y.dim(axis)});
  return scale_and_shift(b, y, scale, call.optional("bias", {y.dim(axis)}), axis);
}

Value batch_normalization(Builder& b, const MethodCall& call) {
  const Value x = call.input();
  const int64_t axis = call.integer("axis", 1);
  const auto statistic = [&](const char* name) {
    call.optional(name, {x.dim(axis)});
    return along_axis(b, call.operand(name), x, axis);
  };
  const Value centered = b.sub(x, statistic("mean"));
  const Value variance = b.add(statistic("variance"), b.scalar(call.number("epsilon", kEpsilon)));
  return with_parameters(b, call, b.div(centered, b.unary(UnaryOp::kSqrt, variance)), axis);
}

Value instance_normalization(Builder& b, const MethodCall& call) {
  const bool channels_last = call.choice("layout", {"nchw", "nhwc"}) == "nhwc";
  const Value y = normalize(b, NormOp::kLayer, call.input(), {}, {}, channels_last ? Ints{1, 2} : Ints{2, 3},
                            call.number("epsilon", kEpsilon));
  return with_parameters(b, call, y, channels_last ? 3 : 1);
}

Value layer_normalization(Builder& b, const MethodCall& call) {
  Ints after_batch = iota(call.input().rank());
  std::erase(after_batch, 0);
  return normalize(b, NormOp::kLayer, call.input(), call.optional("scale"), call.optional("bias"),
                   call.axes(after_batch), call.number("epsilon", kEpsilon));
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
