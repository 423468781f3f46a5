// Elementary functions of fixed-point numbers. They round as gemmlowp does, because integer models depend on that.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "graph/quantization.h"

namespace tensorlane {

// The TOSA exporter shares these constants, to take the same steps. The first two are in units of 2^-31.
inline constexpr int32_t kRootOfHalf = 1518500250;
inline constexpr int32_t kLogOfTwo = 1488522236;
// The line 48/17 - 32/17 d, in units of 2^-29: a first guess at 1 / d.
inline constexpr int32_t kReciprocalIntercept = 1515870810;
inline constexpr int32_t kReciprocalSlope = -1010580540;
// The point around which `logarithm` takes a ratio of polynomials, and their coefficients.
inline constexpr int32_t kLogMiddle = 1805811301;
inline constexpr int32_t kLogNumerator = 117049297;
inline constexpr std::array<int32_t, 3> kLogDenominator{1057819769, 127690142, 638450708};

// These are exp(-1/8), 1/3, and exp(-2^k) for k from -2 to 4, in units of 2^-31.
inline constexpr int32_t kExpOfEighth = 1895147668;
inline constexpr int32_t kThird = 715827883;
inline constexpr std::array<int32_t, 7> kExpOfPowers{1672461947, 1302514674, 790015084, 290630308,
                                                     39332535,   720401,     242};

// Computes x / 2^bits, with ties away from zero.
inline int64_t rounding_shift(int64_t x, int bits) {
  return bits == 0 ? x : (x + (int64_t{1} << (bits - 1)) - (x < 0 ? 1 : 0)) >> bits;
}

// Arithmetic on signed numbers of `width` bits. An argument has `integer_bits` before the point, and a result has none.
class FixedMath {
 public:
  explicit constexpr FixedMath(int width) : fraction_(width - 1) {}

  int64_t one() const { return (int64_t{1} << fraction_) - 1; }
  int64_t saturate(int64_t x) const { return std::clamp(x, -one() - 1, one()); }
  // The product has the integer bits of both factors.
  int64_t times(int64_t a, int64_t b) const { return saturate((a * b + (int64_t{1} << (fraction_ - 1))) >> fraction_); }
  // Computes x * 2^bits.
  int64_t scale(int64_t x, int bits) const { return bits < 0 ? rounding_shift(x, -bits) : saturate(x << bits); }

  // `x` must not be positive.
  int64_t exp(int64_t x, int integer_bits) const;
  int64_t logistic(int64_t x, int integer_bits) const;
  int64_t tanh(int64_t x, int integer_bits) const;
  // Computes 2 / (1 + x) for 0 <= x < 1. The result has two integer bits.
  int64_t twice_reciprocal(int64_t x) const;

 private:
  int64_t narrow(int32_t constant) const { return rounding_shift(constant, 31 - fraction_); }

  int fraction_;
};

// These take positive integers.
FixedPoint reciprocal(int64_t x);
FixedPoint inverse_square_root(int32_t x);
// `x` is at least 1, and has `integer_bits` of its 31 bits before the point. The result has five integer bits.
int64_t logarithm(int32_t x, int integer_bits);

// These follow TFLite's tables for 16 bits. The argument is in units of 1 / (3 * 4096), and the result in units of
// 2^-15.
int32_t table_logistic(int32_t x);
int32_t table_tanh(int32_t x);

}  // namespace tensorlane
