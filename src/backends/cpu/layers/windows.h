// Gathers the rows of a GEMM (im2col): for each result, the inputs under its window, side by side.
#pragma once

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

class Windows {
 public:
  explicit Windows(const Layer& layer);

  // The bytes of one row, whether it is in scratch memory or in the input.
  size_t row_size() const { return row_size_; }
  // A pointwise float layer reads its input in place, and needs no scratch memory.
  size_t scratch_size(size_t count) const { return in_place_ ? 0 : count * (row_size_ + sizeof(float)); }

  // Gathers the rows of `count` results from `first` on. Results are numbered through the whole batch.
  simd::Rows gather(const std::byte* input, size_t group, size_t first, size_t count, std::byte* scratch) const;

 private:
  // Gathers the windows of `count` results in one row of one image, from column `x` on.
  void gather_row(const std::byte* image, size_t y, size_t x, size_t count, std::byte* to) const;
  // Gathers the taps of one window that start at `column` of `row`, where some of them are padding.
  void gather_edge(const std::byte* row, int32_t column, std::byte* to) const;

  const Layer& layer_;
  simd::Format format_;
  simd::Centering centering_;
  bool pointwise_;
  bool in_place_;
  size_t pixel_size_;
  size_t channels_;
  // The number of neighbouring taps that are contiguous in the input, and so are copied together.
  int32_t run_;
  size_t row_size_;
};

}  // namespace tensorlane::cpu
