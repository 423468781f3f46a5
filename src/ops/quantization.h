// Quantization in blocks, whose scales and zero points are operands.
#pragma once

#include <optional>

#include "graph/builder.h"

namespace tensorlane {

// Repeats each of a parameter's numbers over its block of a tensor of `shape`, where broadcasting would not. `block` is
// the size of a block along each axis, and the last block of an axis may be cut short.
Value spread_over_blocks(Builder& b, Value parameter, const Shape& block, const Shape& shape);

// Computes `(values - zero_points) * scales` as float32. The parameters have the rank of `values` and a number for each
// block, and `zero_points` may be omitted. Constants stay in their blocks, which the CPU's GEMM and gather read.
Value dequantize_blocks(Builder& b, Value values, Value scales, Value zero_points, const Shape& block);

// The parameters of a quantization that rounds ties to even, as in WebNN and ONNX. Where it can, it makes them part of
// a type, which integer kernels need.
struct LinearQuantization {
  // A type can stand for constants that are for the whole tensor or along one axis, if the scales are positive.
  std::optional<ElementType> element() const;
  // The result is float32.
  Value dequantize(Builder& b, Value x) const;
  // The result has plain integers of the zero points' type.
  Value quantize(Builder& b, Value x) const;

  // These are as in `dequantize_blocks`, and there may be one zero point for all the blocks.
  Value scales;
  Value zero_points;
  Shape block;
};

}  // namespace tensorlane
