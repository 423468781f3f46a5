// Loops over whole rows of float32.
#pragma once

#include <cstddef>

#include "graph/ops.h"

namespace tensorlane::cpu::simd {

// In each of these, `from` may be `to`, and is read up to Bytes::kSlack past its end.

void softmax_rows(const float* from, float* to, size_t rows, size_t length, size_t stride, Denormals denormals);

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
