#include <algorithm>
#include <cmath>

#include "backends/reference/exact/exact.h"
#include "numerics/fixed_point.h"

namespace tensorlane::reference {
namespace {

template <class Function>
Ints mapped(const KernelCall& call, Function function) {
  Ints values = read_steps(call.input());
  for (int64_t& x : values) x = function(narrowed(x));
  return values;
}

// Converts a float to an integer, clamped to a little beyond the range of any quantized type. A NaN gives the minimum.
int64_t truncated(float x) { return static_cast<int64_t>(x > -0x1p20F ? std::min(x, 0x1p20F) : -0x1p20F); }

// Multiplies the input by a gate that goes from 0 to 1 between -3 and 3, in 16-bit fixed point.
Ints hard_swish(const KernelCall& call, float scale, float output_scale) {
  constexpr FixedMath kMath(16);
  const FixedPoint to_output(scale / 128 / output_scale);
  const FixedPoint to_gate(scale / 128 / (3.F / 32768));
  return mapped(call, [&](int32_t step) {
    const int64_t x = int64_t{step} * 128;
    // The last doubling comes after the product, where it saturates less.
    const int before = std::clamp(to_gate.shift - 1, 0, 16);
    const int64_t ramp =
        kMath.scale(kMath.times(kMath.scale(x, before), to_gate.narrow_multiplier()), std::min(to_gate.shift, 1));
    const int64_t product = ((ramp + 32768) >> 1) * kMath.times(x, to_output.narrow_multiplier()) / 32768;
    return kMath.scale(product, std::min(to_output.shift, 16));
  });
}

// The root keeps 20 bits after the point until it is scaled.
Ints inverse_root(const KernelCall& call, float scale, float output_scale) {
  FixedPoint factor(1. / (std::sqrt(scale) * output_scale));
  factor.shift -= 20;
  return mapped(call, [&](int32_t x) {
    FixedPoint root = inverse_square_root(x);
    root.shift += 20;
    return x <= 0 ? INT32_MAX : factor.times(root.times(1));
  });
}

}  // namespace

Steps emulate(const Unary& unary, const KernelCall& call) {
  const float scale = call.input().type.element.scale();
  const float output_scale = call.output().type.element.scale();
  const FixedPoint factor(double{scale} / output_scale);
  switch (unary.op) {
    case UnaryOp::kClamp: return mapped(call, [&](int32_t x) { return factor.times(x); });
    case UnaryOp::kAbs: return mapped(call, [&](int32_t x) { return factor.times(std::abs(x)); });
    case UnaryOp::kLeakyRelu: {
      const FixedPoint leak(std::fabs(double{scale} * unary.alpha / output_scale));
      const int64_t sign = unary.alpha < 0 ? -1 : 1;
      return mapped(call, [&](int32_t x) { return x < 0 ? sign * leak.times(x) : factor.times(x); });
    }
    case UnaryOp::kSqrt:
      return mapped(call,
                    [&](int32_t x) { return truncated(std::sqrt(scale * static_cast<float>(x)) / output_scale); });
    default: break;
  }
  if (size_of(call.input().dtype()) != 1) return {};
  if (unary.op == UnaryOp::kHardSwish) return hard_swish(call, scale, output_scale);
  if (unary.op == UnaryOp::kRsqrt) return inverse_root(call, scale, output_scale);
  return mapped(call, [&](int32_t x) {
    return truncated(std::round(tabulated(unary, scale * static_cast<float>(x)) * (1 / output_scale)));
  });
}

Steps emulate(const Convert& /*convert*/, const KernelCall& call) {
  if (call.output().dtype() == DType::kBool) return {};
  const FixedPoint factor(double{call.input().type.element.scale()} / call.output().type.element.scale());
  return mapped(call, [&](int32_t x) { return factor.times(x); });
}

}  // namespace tensorlane::reference
