// Gathers the rows of a GEMM (im2col): for each result, the inputs under its window, side by side.
#pragma once

#include "backends/cpu/layers/source.h"

namespace tensorlane::cpu {

class Windows {
 public:
  explicit Windows(const Layer& layer);

  // The bytes of one row, whether it is in scratch memory or in the input.
  size_t row_size() const { return row_size_; }
  size_t scratch_size(size_t count) const;

  // Gathers the `count` rows from `first` on. Rows are numbered through the whole batch.
  simd::Rows gather(const Source& source, size_t group, size_t first, size_t count, std::byte* scratch) const;

 private:
  // Gathers the windows of `count` results in one row of one image, from column `x` on.
  void gather_row(const std::byte* image, size_t y, size_t x, size_t count, uint32_t padding, std::byte* to) const;
  // Gathers the taps of one window that start at `column` of `row`, where some of them are padding.
  void gather_edge(const std::byte* row, int32_t column, uint32_t padding, std::byte* to) const;

  const Layer& layer_;
  simd::Format format_;
  simd::Centering centering_;
  bool quantizes_rows_;
  bool pointwise_;
  // A pointwise layer reads its input in place, unless it has to convert it.
  bool in_place_;
  size_t element_size_;
  size_t pixel_size_;
  size_t channels_;
  // The number of neighbouring taps that are contiguous in the input, and so are copied together.
  int32_t run_;
  size_t row_size_;
};

}  // namespace tensorlane::cpu
