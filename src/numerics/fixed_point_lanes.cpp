#include "numerics/fixed_point_lanes.h"

#include "numerics/fixed_point.h"

namespace tensorlane {
namespace {

using Unsigned = uint32_t __attribute__((vector_size(16)));
using Longs = int64_t __attribute__((vector_size(32)));

int32_t to_int32(int64_t x) { return static_cast<int32_t>(std::clamp<int64_t>(x, INT32_MIN, INT32_MAX)); }

// Rounds a constant of 32 bits to 16.
constexpr int16_t narrow(int32_t constant) {
  return static_cast<int16_t>((constant + (1 << 15) + (constant >> 31)) >> 16);
}
Shorts times(Shorts x, int16_t constant) { return fraction_product(x, Shorts{} + constant); }

// Computes x * 2^bits. It saturates only upwards.
Shorts scale_up(Shorts x, int bits) {
  return ((x << bits) | (x > static_cast<int16_t>(INT16_MAX >> bits))) & ((x >> 15) | INT16_MAX);
}

// Follows FixedMath::exp, where x is negative.
Shorts exponential(Shorts x, int integer_bits) {
  const int point = 15 - integer_bits;
  const auto quarter = static_cast<int16_t>(1 << (point - 2));
  const Shorts rest = (x & static_cast<int16_t>(quarter - 1)) - quarter;
  const Shorts t = (rest << integer_bits) + 4096;
  const Shorts square = fraction_product(t, t);
  const Shorts tail =
      times(((fraction_product(square, square) + 2) >> 2) + fraction_product(square, t), narrow(kThird));
  const Shorts sum = tail + square;
  Shorts result = __builtin_elementwise_add_sat(times(t + ((sum + 1 + (sum >> 15)) >> 1), narrow(kExpOfEighth)),
                                                Shorts{} + narrow(kExpOfEighth));
  const Shorts quarters = rest - x;
#pragma clang loop unroll(disable)
  for (int i = 0; i < std::min(integer_bits + 2, 7); ++i)
    result = (quarters << (integer_bits + 2 - i)) < 0 ? times(result, narrow(kExpOfPowers[i])) : result;
  return result & (x >= static_cast<int16_t>(std::max(-(32 << point), INT16_MIN)));
}

// Follows FixedMath::twice_reciprocal.
Shorts twice_reciprocal(Shorts x) {
  const Shorts divisor = (x >> 1) + 16384;
  Shorts estimate = narrow(kReciprocalIntercept) + times(divisor, narrow(kReciprocalSlope));
  for (int step = 0; step < 3; ++step)
    estimate += fraction_product(estimate, 8192 - fraction_product(divisor, estimate)) << 2;
  return estimate;
}

}  // namespace

void scale_row(WordRow row, FixedPoint factor) {
  const int left = std::clamp(factor.shift, 0, 31);
  const int right = std::max(-factor.shift, 0);
  // If it were widened outside the loop, the products would be of 64-bit numbers, which are slow.
  const volatile Words multiplier = Words{} + factor.multiplier;
  for (Words& x : row) {
    const Words shifted = x << left;
    const Words scaled = shifted >> left == x ? shifted : (x >> 31) ^ INT32_MAX;
    const Longs product = __builtin_convertvector(scaled, Longs) * __builtin_convertvector(Words{multiplier}, Longs);
    const Words high = __builtin_convertvector((product + (1 << 30)) >> 31, Words);
    const Unsigned size = (__builtin_bit_cast(Unsigned, __builtin_elementwise_abs(high)) + (1U << right >> 1)) >> right;
    x = (__builtin_bit_cast(Words, size) ^ high >> 31) - (high >> 31);
  }
}

void offset_row(WordRow row, int64_t offset, IntegerRange range) {
  for (Words& x : row)
    x = clamp_lanes(x, to_int32(range.min - offset), to_int32(range.max - offset)) + static_cast<int32_t>(offset);
}

// The row takes each half of the work in turn, which lets the processor overlap more vectors.
void squash_row(WordRow row, int integer_bits, bool is_tanh) {
  for (size_t i = 0; i < row.size(); i += 2) {
    const Shorts x =
        __builtin_convertvector(__builtin_shufflevector(row[i], row[i + 1], 0, 1, 2, 3, 4, 5, 6, 7), Shorts);
    store_lanes(&row[i], x);
    store_lanes(&row[i + 1], exponential(-__builtin_elementwise_abs(x), integer_bits + (is_tanh ? 1 : 0)));
  }
  for (size_t i = 0; i < row.size(); i += 2) {
    const auto x = load_lanes<Shorts>(&row[i]);
    const Shorts twice = twice_reciprocal(load_lanes<Shorts>(&row[i + 1]));
    const Shorts above = is_tanh ? scale_up(twice - 8192, 2) : scale_up(twice, 1);
    const Shorts below = static_cast<int16_t>(is_tanh ? 0 : INT16_MAX) - above;
    const Shorts y = x == 0 ? Shorts{} + static_cast<int16_t>(is_tanh ? 0 : 16384) : x > 0 ? above : below;
    row[i] = __builtin_convertvector(__builtin_shufflevector(y, y, 0, 1, 2, 3), Words);
    row[i + 1] = __builtin_convertvector(__builtin_shufflevector(y, y, 4, 5, 6, 7), Words);
  }
}

}  // namespace tensorlane
