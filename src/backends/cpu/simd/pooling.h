// Average and maximum pools.
#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/quantization.h"

namespace tensorlane::cpu::simd {

// One row of a pool's results. Its windows all cover the same rows of the image.
struct PoolRow {
  // The first of the covered rows. The last one is read up to Bytes::kSlack past its end.
  const std::byte* from = nullptr;
  size_t rows = 0;
  int32_t width;
  size_t channels;
  // These three describe the windows along the row.
  int32_t size;
  size_t stride;
  int32_t padding;
  std::byte* to = nullptr;
  size_t results;
  // For bytes, the bounds are of what is stored once the bits of `flip` are inverted, which makes it unsigned.
  Bounds bounds;
  uint8_t flip;
};

// Padding is not counted, and a NaN makes the average NaN.
void average_pool(const PoolRow& row);
// A NaN is ignored if the window has any number.
void max_pool(const PoolRow& row);
void max_pool_bytes(const PoolRow& row);

}  // namespace tensorlane::cpu::simd
