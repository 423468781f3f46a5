// Loops over whole rows of float32.
#pragma once

#include <cstddef>

#include "graph/quantization.h"

namespace tensorlane::cpu::simd {

// The rows are contiguous. `from` may be `to`, and is read up to Bytes::kSlack past its end.
void softmax_rows(const float* from, float* to, size_t rows, size_t length);

// `numbers` has a factor for each element of a row and then a term for each. A row's `length` is a multiple of 4, and
// the `count` elements may end within one. `from` may be `to`.
void scale_and_shift(const float* from, float* to, size_t count, const float* numbers, size_t length, Bounds bounds);

}  // namespace tensorlane::cpu::simd
