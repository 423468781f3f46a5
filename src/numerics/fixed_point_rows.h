// TFLite's 8-bit kernels over the last axis. Each replaces a row of elements, less their zero point, with its results.
#pragma once

#include <cstdint>
#include <span>

namespace tensorlane {

// The integer bits of an exponent, and of a sum of powers.
inline constexpr int kExponentBits = 5;
inline constexpr int kSumBits = 12;

// The first step of both softmaxes. Each element becomes its real distance from the largest, with 26 bits after the
// point. Gives the sum of their powers, with 19.
int64_t to_exponents(std::span<int64_t> row, double scale);
// The results count in units of 2^-bits.
void fixed_softmax(std::span<int64_t> row, double scale, int bits);
// The results count in sixteenths.
void fixed_log_softmax(std::span<int64_t> row, double scale);
// The results count in units of 1/128. The kernels of int8 and of uint8 bring in that factor at different points.
void fixed_l2_normalization(std::span<int64_t> row, bool is_signed);

}  // namespace tensorlane
