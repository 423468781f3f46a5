// A layer's input as its kernel reads it. The images of a convolution with a dynamic range are quantized first.
#pragma once

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

struct Source {
  const std::byte* data;
  // If the images were quantized, this has the plan of each, with the zero point of the bytes as they are stored.
  const RowQuantization* images = nullptr;
};

// The workspace that `source_of` needs.
size_t source_size(const Layer& layer);

Source source_of(const Layer& layer, const std::byte* input, std::byte* workspace, size_t threads);

// Gives 32 bits of an image's padding, in the format of the GEMM's rows.
uint32_t padding_of(const Layer& layer, const Source& source, size_t image);

// Quantizes one row of a matrix product with a dynamic range.
simd::RowTerms quantize_row(const Layer& layer, const float* row, std::byte* to);

}  // namespace tensorlane::cpu
