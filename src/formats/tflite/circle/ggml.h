// GGML's Q4_0 and Q8_0 weights: blocks of 32 values along the last axis, each led by its float16 scale.
#pragma once

#include "formats/tflite/file.h"
#include "graph/block_quantized.h"

namespace tensorlane::tflite::circle {

bool is_ggml(const File& file, const fb::Tensor& tensor);

BlockQuantized read_ggml(const File& file, const fb::Tensor& tensor, const std::string& origin);

}  // namespace tensorlane::tflite::circle
