// Average and maximum pools over float32.
#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/quantization.h"

namespace tensorlane::cpu::simd {

// One row of a pool's results. Its windows all cover the same rows of the image.
struct PoolRow {
  // The first of the covered rows. The last one is read up to Bytes::kSlack past its end.
  const float* from = nullptr;
  size_t rows = 0;
  int32_t width;
  size_t channels;
  // These three describe the windows along the row.
  int32_t size;
  size_t stride;
  int32_t padding;
  float* to = nullptr;
  size_t results;
  Bounds bounds;
};

// Padding is not counted, and a NaN makes the average NaN.
void average_pool(const PoolRow& row);
// A NaN is ignored if the window has any number.
void max_pool(const PoolRow& row);

}  // namespace tensorlane::cpu::simd
