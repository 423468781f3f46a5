#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "backends/reference/exact/exact.h"
#include "numerics/fixed_point.h"

namespace tensorlane::reference {
namespace {

using Combination = std::function<int64_t(int32_t a, int32_t b)>;

// The scales of the two operands and of the result.
struct Scales {
  float a;
  float b;
  float y;
};

// Both operands are shifted left by `bits`, and rescaled to twice the larger of their scales.
Combination sum(BinaryOp op, Scales scales, int bits) {
  const double common = 2. * std::max(scales.a, scales.b);
  const double unit = std::ldexp(common, -bits);
  const FixedPoint left(scales.a / common);
  const FixedPoint right(scales.b / common);
  const FixedPoint output((op == BinaryOp::kSquaredDifference ? unit * unit : unit) / scales.y);
  return [=](int32_t a, int32_t b) {
    const int64_t p = left.times(narrowed(int64_t{a} << bits));
    const int64_t q = right.times(narrowed(int64_t{b} << bits));
    return output.times(narrowed(op == BinaryOp::kAdd ? p + q : op == BinaryOp::kSub ? p - q : (p - q) * (p - q)));
  };
}

// The dividend is shifted as far left as it goes, and multiplied by the divisor's reciprocal.
Combination quotient(Scales scales) {
  return [factor = FixedPoint(scales.a / (double{scales.b} * scales.y))](int32_t a, int32_t b) -> int64_t {
    if (b == 0) return int64_t{a} * INT32_MAX;
    if (b < 0) a = -a;
    const FixedPoint inverse = reciprocal(std::abs(b));
    const int room = std::countl_zero(static_cast<uint32_t>(a < 0 ? ~a : a)) - 1;
    return FixedPoint(factor.multiplier, factor.shift + inverse.shift - room)
        .times(FixedPoint(inverse.multiplier, room).times(a));
  };
}

// Real values are compared to the nearest 1/256.
Combination comparison(BinaryOp op, Scales scales) {
  return [op, left = FixedPoint(scales.a), right = FixedPoint(scales.b)](int32_t a, int32_t b) {
    return compare<int64_t>(op, left.times(a * 256), right.times(b * 256));
  };
}

Combination combination_of(BinaryOp op, Scales scales, bool is_8_bit) {
  const FixedPoint product(double{scales.a} * scales.b / scales.y);
  switch (op) {
    case BinaryOp::kAdd:
    case BinaryOp::kSub: return sum(op, scales, is_8_bit ? 20 : 15);
    case BinaryOp::kSquaredDifference: return sum(op, scales, is_8_bit ? 7 : 0);
    case BinaryOp::kDiv: return quotient(scales);
    case BinaryOp::kMul: return [product](int32_t a, int32_t b) { return product.times(narrowed(int64_t{a} * b)); };
    case BinaryOp::kPrelu:
      return [product, identity = FixedPoint(double{scales.a} / scales.y)](int32_t a, int32_t b) {
        return a < 0 ? product.times(narrowed(int64_t{a} * b)) : identity.times(a);
      };
    default: return is_comparison(op) && is_8_bit ? comparison(op, scales) : nullptr;
  }
}

}  // namespace

Steps emulate(const Binary& binary, const KernelCall& call) {
  const Tensor& a = call.inputs[0];
  const Tensor& b = call.inputs[1];
  const Scales scales{a.type.element.scale(), b.type.element.scale(), call.output().type.element.scale()};
  const Combination combination = combination_of(binary.op, scales, size_of(a.dtype()) + size_of(b.dtype()) == 2);
  if (!combination) return {};
  return combined(read_steps(a), read_steps(b), call,
                  [&](int64_t p, int64_t q) { return combination(static_cast<int32_t>(p), static_cast<int32_t>(q)); });
}

}  // namespace tensorlane::reference
