// GGML's Q4_0 and Q8_0 weights: blocks of 32 values along the last axis, each led by its float16 scale.
#pragma once

#include "formats/tflite/file.h"
#include "graph/builder.h"

namespace tensorlane::tflite::circle {

bool is_ggml(const File& file, const fb::Tensor& tensor);

// As float32, which is computed for whoever reads it.
Constant read_ggml(const File& file, const fb::Tensor& tensor, const std::string& origin);

// Looks up along the first axis of a tensor that `read_ggml` took. The table stays as stored.
Value gather_ggml(Builder& b, const File& file, const fb::Tensor& tensor, Value indices);

}  // namespace tensorlane::tflite::circle
