// A product with float32 weights of which most are 0.
#pragma once

#include "backends/cpu/simd/tiles.h"

namespace tensorlane::cpu::simd {

// The rows are transposed in blocks of this many, so that a weight multiplies whole vectors.
inline constexpr size_t kSparseRows = 32;

// Each column is a header and then its weights that are not 0.
struct SparseEntry {
  // In a header, these are the number of weights and the bias.
  uint32_t offset;
  float value;
};

// Gives the `offset` of the weight of one step.
constexpr uint32_t sparse_offset(size_t step) { return step * kSparseRows * sizeof(float); }
constexpr size_t sparse_scratch_size(size_t steps) { return sparse_offset(steps + 4); }

// The number of columns is a multiple of 4. `dense` has the same weights, and serves rows that are not all finite,
// where a product with 0 counts.
void multiply_sparse(const Rows& rows, const SparseEntry* entries, const Panels& dense, const Target& target,
                     std::byte* scratch);

}  // namespace tensorlane::cpu::simd
