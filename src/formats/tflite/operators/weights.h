// How quantized weights are applied to a float input.
#pragma once

#include "graph/builder.h"

namespace tensorlane::tflite {

// Early converters stored such weights as int8, but declared them as uint8.
inline Value weights_for(Builder& b, Value x, Value weights) {
  if (x.element().is_quantized() || weights.dtype() != DType::kUint8 || !weights.element().is_quantized())
    return weights;
  Quantization quantization = *weights.element().quantization();
  std::ranges::fill(quantization.zero_points, 0);
  return b.reinterpret(weights, ElementType(DType::kInt8, quantization));
}

inline DynamicRange dynamic_range(Value x, Value weights, bool asymmetric) {
  if (x.element().is_quantized() || !weights.element().is_quantized()) return DynamicRange::kNone;
  return asymmetric ? DynamicRange::kAsymmetric : DynamicRange::kSymmetric;
}

// Multiplies the rows of `x` by the transpose of `weights`.
inline Value project(Builder& b, Value x, Value weights, Value bias, bool asymmetric, const Result& result = {}) {
  weights.require_rank(2);
  return b.matmul(x, weights_for(b, x, weights), bias, {true, dynamic_range(x, weights, asymmetric)}, result);
}

}  // namespace tensorlane::tflite
