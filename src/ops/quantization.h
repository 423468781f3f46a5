// Quantization in blocks, whose scales and zero points are operands.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Repeats each of a parameter's numbers over its block of a tensor of `shape`, where broadcasting would not. `block` is
// the size of a block along each axis, and the last block of an axis may be cut short.
Value spread_over_blocks(Builder& b, Value parameter, const Shape& block, const Shape& shape);

// Computes `(values - zero_points) * scales` as float32. The parameters have the rank of `values` and a number for each
// block, and `zero_points` may be omitted. Constants stay in their blocks, which the CPU's GEMM and gather read.
Value dequantize_blocks(Builder& b, Value values, Value scales, Value zero_points, const Shape& block);

// The narrowest float that holds every integer of a type.
inline DType float_for(DType integer) { return size_of(integer) > 1 ? DType::kFloat64 : DType::kFloat32; }

}  // namespace tensorlane
