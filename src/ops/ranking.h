// Operators that find where values are.
#pragma once

#include <array>

#include "graph/builder.h"

namespace tensorlane {

// The `k` largest or least values along an axis, the most extreme first, and their int32 positions.
std::array<Value, 2> top_values(Builder& b, Value x, int64_t k, int64_t axis, bool largest);

// The shapes of the next two results follow the data, so they take data that is known.

struct Distinct {
  // Where each distinct value is first found.
  Ints firsts;
  // For each element, the index in `firsts` of its value.
  Ints numbers;
};
Distinct find_distinct(const Tensor& x);

// The coordinates of the elements that are not 0, as int64 [count, rank].
Tensor find_nonzero(const Tensor& x);

}  // namespace tensorlane
