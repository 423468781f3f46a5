// Loops over float32 in which each element depends on its whole row.
#pragma once

#include <cstddef>

namespace tensorlane::cpu::simd {

// Rows lie one after another. `from` may be `to`, and is read up to Bytes::kSlack past its end.
void softmax_rows(const float* from, float* to, size_t rows, size_t length);

}  // namespace tensorlane::cpu::simd
