// TFLite's 8-bit kernels over the last axis. Each replaces a row of elements, less their zero point, with its results.
#pragma once

#include <cstdint>
#include <span>

namespace tensorlane {

// The integer bits of an exponent, and of a sum of exponentials.
inline constexpr int kExponentBits = 5;
inline constexpr int kSumBits = 12;

// The first step of both softmaxes. It replaces each element with its real difference from the largest, with 26 bits
// after the point. It returns the sum of their exponentials, with 19 bits after the point.
int64_t to_exponents(std::span<int64_t> row, double scale);
// The results are in units of 2^-bits.
void fixed_softmax(std::span<int64_t> row, double scale, int bits);
// The results are in units of 1/16.
void fixed_log_softmax(std::span<int64_t> row, double scale);
// The results are in units of 1/128. TFLite's int8 and uint8 kernels apply that factor at different points.
void fixed_l2_normalization(std::span<int64_t> row, bool is_signed);

}  // namespace tensorlane
