#include "numerics/fixed_point_rows.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "numerics/fixed_point.h"

namespace tensorlane {
namespace {

constexpr FixedMath kMath(32);
// An exponent whose exponential rounds to 0.
constexpr int64_t kVanishing = -(int64_t{1} << 32);

}  // namespace

int64_t to_exponents(std::span<int64_t> row, double scale) {
  const FixedPoint factor(std::min<double>(std::ldexp(scale, 31 - kExponentBits), INT32_MAX));
  // This is TFLite's input radius. A greater difference might overflow.
  const auto radius = static_cast<int64_t>(std::ldexp((1 << kExponentBits) - 1, 31 - kExponentBits - factor.shift));
  const int64_t peak = std::ranges::max(row);
  int64_t sum = 0;
  for (int64_t& x : row) {
    x = peak - x > radius ? kVanishing : factor.times(static_cast<int32_t>(x - peak));
    sum += rounding_shift(kMath.exp(x, kExponentBits), kSumBits);
  }
  return sum;
}

void fixed_softmax(std::span<int64_t> row, double scale, int bits) {
  const FixedPoint inverse = reciprocal(to_exponents(row, scale));
  for (int64_t& x : row) {
    x = rounding_shift(kMath.times(inverse.multiplier, kMath.exp(x, kExponentBits)), kSumBits - inverse.shift - bits);
  }
}

void fixed_log_softmax(std::span<int64_t> row, double scale) {
  const int64_t log = logarithm(static_cast<int32_t>(kMath.saturate(to_exponents(row, scale))), kSumBits);
  for (int64_t& x : row) x = rounding_shift(x - log, 31 - kExponentBits - 4);
}

void fixed_l2_normalization(std::span<int64_t> row, bool is_signed) {
  int64_t energy = 0;
  for (const int64_t x : row) energy += x * x;
  FixedPoint factor = inverse_square_root(static_cast<int32_t>(kMath.saturate(energy)));
  if (is_signed) factor.shift += 7;
  for (int64_t& x : row) x = factor.times(static_cast<int32_t>(is_signed ? x : 128 * x));
}

}  // namespace tensorlane
