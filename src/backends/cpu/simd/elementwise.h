// Element-wise loops over float32, in rows and columns.
#pragma once

#include <array>

#include "backends/reference/loop_nest.h"
#include "graph/ops.h"

namespace tensorlane::cpu::simd {

// The output comes first, and its columns are contiguous. An input's are too, or they repeat one element.
struct Plane {
  std::array<std::byte*, 4> data;
  reference::Axis rows;
  reference::Axis columns;
  Bounds bounds;
  // That of a unary operator.
  float alpha = 1;
};

using Mapper = void (*)(const Plane& plane);

// Null for an operator that has no loop here.
Mapper mapper_for(const Unary& unary);
Mapper mapper_for(BinaryOp op);
void select(const Plane& plane);

// Makes each output the largest or least of itself and its inputs, NaNs apart. Here it is the output that may repeat.
Mapper extreme_mapper(bool largest);

// For each row, the index of the first largest or least element. It takes float32, int8 and uint8.
void find_extremes(const std::byte* rows, size_t count, size_t length, DType dtype, bool largest, int32_t* indices,
                   size_t index_stride);

}  // namespace tensorlane::cpu::simd
