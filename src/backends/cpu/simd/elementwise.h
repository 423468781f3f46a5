// Element-wise loops, mostly over float32, in rows and columns.
#pragma once

#include <array>

#include "backends/reference/loop_nest.h"
#include "graph/ops.h"

namespace tensorlane::cpu::simd {

// The operands of an element-wise loop. The output comes first, and its columns are contiguous. An input's columns are
// contiguous too, or they repeat one element.
struct Plane {
  std::array<std::byte*, 4> data;
  reference::Axis rows;
  reference::Axis columns;
  Bounds bounds;
  // The parameter of a unary operator.
  float alpha = 1;
};

using Mapper = void (*)(const Plane& plane);

// These give the loop of an operator, or null if there is none here.
Mapper mapper_for(const Unary& unary);
Mapper mapper_for(BinaryOp op);
void select(const Plane& plane);
// This one is for int32. The plane's bounds must be open.
Mapper integer_mapper_for(BinaryOp op);

// These do the same for elements of one byte. The first takes only what bool needs, and reads bytes as unsigned.
Mapper byte_mapper_for(BinaryOp op);
void select_bytes(const Plane& plane);

// Gives a loop that replaces each output with the maximum or minimum of itself and its inputs, ignoring NaNs. In this
// loop it is the output that may repeat.
Mapper extreme_mapper(bool largest);

// Finds the index of each row's first largest or smallest element. It takes float32, int8 and uint8.
void find_extremes(const std::byte* rows, size_t count, size_t length, DType dtype, bool largest, int32_t* indices,
                   size_t index_stride);

// Lists in rising order the positions of a few elements, among which are the row's `count` largest or smallest. It
// gives how many they are. `count` is from 1 to `length`, and `positions` has room for `length`.
size_t find_leaders(const float* row, size_t length, size_t count, bool largest, int32_t* positions);

}  // namespace tensorlane::cpu::simd
