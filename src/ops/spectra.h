// Fourier transforms. A complex number is two neighbours along the last axis, and `fourier_length` checks a length.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Transforms the last axis, between `length` real numbers and length / 2 + 1 complex ones. It takes float32, whose
// inverse is not normalized, or fixed-point int16 or int32.
Value real_fft(Builder& b, Value x, int64_t length, bool inverse);

// Transforms the columns of float32 matrices of complex numbers.
Value fft_of_columns(Builder& b, Value x);

}  // namespace tensorlane
