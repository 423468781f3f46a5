#pragma once

#include <cstdint>

#include "graph/tensor.h"

namespace tensorlane::reference {

// A box of a tensor's elements: the offset of its first, and the step along each axis.
struct Region {
  const Tensor& tensor;
  int64_t start;
  Ints strides;
};

// The box of `tensor` whose first element is at `position`.
Region region_at(const Tensor& tensor, const Ints& position = {});

// Copies a box of the given shape.
void strided_copy(Shape shape, Region from, Region to);

}  // namespace tensorlane::reference
