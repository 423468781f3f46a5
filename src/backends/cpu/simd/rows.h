// Loops over whole rows of float32.
#pragma once

#include <cstddef>

#include "graph/ops.h"

namespace tensorlane::cpu::simd {

// What a softmax subtracted from a row, and the sum of the powers that it then divided by. The peak is never minus
// infinity, so a row of nothing else has a sum of 0.
struct RowTotal {
  // If it has none, they are all NaN.
  bool has_shares() const { return sum > 0; }

  float peak;
  float sum;
};

// In each of these, `from` may be `to`, and is read up to Bytes::kSlack past its end.

void softmax_rows(const float* from, float* to, size_t rows, size_t length, size_t stride, Denormals denormals,
                  RowTotal* totals = nullptr);

// A layer norm or an RMS norm. The scales and the biases are optional.
struct RowNorm {
  size_t length;
  bool subtracts_mean;
  float epsilon;
  const float* scales;
  const float* biases;
};

void normalize_rows(const float* from, float* to, size_t rows, const RowNorm& norm);

}  // namespace tensorlane::cpu::simd
