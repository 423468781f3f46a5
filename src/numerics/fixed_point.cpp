#include "numerics/fixed_point.h"

#include <array>
#include <bit>
#include <cmath>

namespace tensorlane {
namespace {

// The logistic function at steps of 1/24, in units of 2^-16. Each entry is raised by half the error of linear
// interpolation.
const std::array<int32_t, 256>& logistic_table() {
  static const auto entries = [] {
    const auto at = [](double step) { return 65536 / (1 + std::exp(-step / 24)); };
    std::array<int32_t, 256> table{};
    for (int i = 0; i < 255; ++i) {
      table[i] = static_cast<int32_t>(std::round(at(i) + (at(i + 0.5) - (at(i) + at(i + 1)) / 2) / 2));
    }
    table.back() = 65535;
    return table;
  }();
  return entries;
}

// Interpolates in the table. The low `bits` of `x` are the position between two entries, and the result has that many
// extra bits.
int32_t interpolate(int32_t x, int bits, int32_t beyond) {
  const int32_t entry = x >> bits;
  if (entry >= 255) return beyond;
  const auto& table = logistic_table();
  return (table[entry] << bits) + (x - (entry << bits)) * (table[entry + 1] - table[entry]);
}

}  // namespace

// Each bit of x down to 1/4 contributes a factor from the table. The remainder comes from Taylor's series around -1/8.
int64_t FixedMath::exp(int64_t x, int integer_bits) const {
  const int point = fraction_ - integer_bits;
  if (x == 0) return one();
  if (x < -(int64_t{32} << point)) return 0;
  const int64_t quarter = int64_t{1} << (point - 2);
  const int64_t rest = (x & (quarter - 1)) - quarter;
  const int64_t t = scale(rest, integer_bits) + (int64_t{1} << (fraction_ - 3));
  const int64_t square = times(t, t);
  const int64_t tail = times(scale(times(square, square), -2) + times(square, t), narrow(kThird));
  int64_t result = saturate(narrow(kExpOfEighth) + times(narrow(kExpOfEighth), t + scale(tail + square, -1)));
  int64_t quarters = (rest - x) >> (point - 2);
  for (const int32_t factor : kExpOfPowers) {
    if ((quarters & 1) != 0) result = times(result, narrow(factor));
    quarters >>= 1;
  }
  return result;
}

// This takes three Newton steps from the first guess.
int64_t FixedMath::twice_reciprocal(int64_t x) const {
  const int64_t divisor = rounding_shift(x + one(), 1);
  int64_t estimate = narrow(kReciprocalIntercept) + times(divisor, narrow(kReciprocalSlope));
  for (int step = 0; step < 3; ++step) {
    estimate += scale(times(estimate, (int64_t{1} << (fraction_ - 2)) - times(divisor, estimate)), 2);
  }
  return estimate;
}

int64_t FixedMath::logistic(int64_t x, int integer_bits) const {
  if (x == 0) return int64_t{1} << (fraction_ - 1);
  const int64_t above = scale(twice_reciprocal(exp(-std::abs(x), integer_bits)), 1);
  return x > 0 ? above : one() - above;
}

int64_t FixedMath::tanh(int64_t x, int integer_bits) const {
  if (x == 0) return 0;
  const int64_t size =
      scale(twice_reciprocal(exp(-std::abs(x), integer_bits + 1)) - (int64_t{1} << (fraction_ - 2)), 2);
  return x > 0 ? size : -size;
}

FixedPoint reciprocal(int64_t x) {
  constexpr FixedMath kMath(32);
  const auto bits = static_cast<uint64_t>(x);
  // The bits after the highest one, as a fraction.
  const auto fraction = static_cast<int64_t>(bits << std::countl_zero(bits) << 1U >> 33U);
  return {static_cast<int32_t>(kMath.scale(kMath.twice_reciprocal(fraction), 1)), std::countl_zero(bits) - 63};
}

// x is r * 2^(n/2), with r between the root of 1/2 and 1. A ratio of polynomials around the middle gives the log of r.
int64_t logarithm(int32_t x, int integer_bits) {
  constexpr FixedMath kMath(32);
  const auto headroom = [](int64_t value) { return std::countl_zero(static_cast<uint32_t>(value)) - 1; };
  const int whole = headroom(x);
  const int half = headroom(kMath.times(x, kRootOfHalf));
  const int64_t r = std::min(kMath.scale(kMath.times(kMath.scale(x, whole), kRootOfHalf), 1), kMath.scale(x, half));
  const int64_t quarters = std::max(4 * (integer_bits - whole) - 3, 4 * (integer_bits - half) - 1);
  const int64_t offset = 2 * (r - kLogMiddle);
  const int64_t square = kMath.times(offset, offset);
  const int64_t above = kMath.times(offset, r) + kMath.times(kMath.times(offset, square), kLogNumerator);
  const int64_t below = kMath.times(rounding_shift(r + kLogMiddle, 1),
                                    kLogDenominator[0] + offset + kMath.times(square, kLogDenominator[1])) +
                        kMath.times(offset, kLogDenominator[2]);
  const int64_t ratio = kMath.times(kMath.scale(above, -6), kMath.scale(kMath.twice_reciprocal(below), 1));
  return kMath.scale(kMath.times(quarters << 23, kLogOfTwo) + ratio, 1);
}

// This takes five Newton steps, on x scaled by a power of four to lie between 2^27 and 2^29.
FixedPoint inverse_square_root(int32_t x) {
  if (x <= 1) return {INT32_MAX, 0};
  constexpr FixedMath kMath(32);
  const int pairs = (std::countl_zero(static_cast<uint32_t>(x)) - 1) / 2 - 1;
  const int64_t half = rounding_shift((pairs < 0 ? x / 4 : x << (2 * pairs)) >> 1, 1);
  int64_t root = 1 << 28;
  for (int step = 0; step < 5; ++step) {
    const int64_t cube = kMath.scale(kMath.times(kMath.times(root, root), root), 6);
    root = kMath.scale(kMath.times(3 << 27, root) - kMath.times(half, cube), 3);
  }
  root = kMath.times(root, kRootOfHalf);
  return {static_cast<int32_t>(root << std::max(pairs - 11, 0)), std::min(pairs - 11, 0)};
}

int32_t table_logistic(int32_t x) {
  const int32_t above = interpolate(std::abs(x), 9, 0x7FFF << 10);
  return (x >= 0 ? above + 512 : (1 << 25) - above + 511) >> 10;
}

int32_t table_tanh(int32_t x) {
  const int32_t size = interpolate(std::abs(x), 8, 0xFFFF << 8) - (1 << 23);
  return (x >= 0 ? size + 128 : 127 - size) >> 8;
}

}  // namespace tensorlane
