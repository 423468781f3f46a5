// Finds an operand's elements in the tensor that they were moved from, so that a kernel can read them there.
#pragma once

#include <span>
#include <vector>

#include "graph/graph.h"

namespace tensorlane::cpu {

// A batch of matrices in the memory of `source`. Offsets and strides count its elements.
struct View {
  // Part of an axis, along which elements are evenly spaced. An axis that merges others may have several.
  struct Digit {
    size_t size;
    size_t stride;
    size_t axis;
  };

  size_t offset_of(size_t matrix) const;
  // Each run of this many matrices is one matrix, repeated.
  size_t repeats() const { return batch.empty() || batch[0].stride != 0 ? 1 : batch[0].size; }

  Value source;
  size_t start = 0;
  // The fastest digit comes first.
  std::vector<Digit> batch{};
  // An axis of one element has a stride of 1.
  size_t row = 1;
  size_t column = 1;
};

// What a kernel can read, besides rows that are contiguous and of the operand's own type.
enum class Tolerance : uint8_t {
  kNone,
  kRepeatedColumns,
  kTransposedOrHalf,  // Contiguous columns, and float16 for float32.
};

// Sees `x`, broadcast to `shape`, through as many transposes, reshapes, broadcasts, slices and conversions as the
// kernel can do without. `makers` has the node of each value, by its id. `x` must not be empty.
View view_of(Value x, const Shape& shape, Tolerance tolerance, std::span<const Node* const> makers);

}  // namespace tensorlane::cpu
