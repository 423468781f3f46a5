// Cutting a tensor as NumPy does.
#pragma once

#include <optional>
#include <utility>

#include "graph/builder.h"

namespace tensorlane {

// One entry of a Python-style subscript.
struct Subscript {
  std::optional<int64_t> begin{};
  std::optional<int64_t> end{};
  int64_t stride = 1;
  // Whether the end is an offset from the beginning.
  bool relative = false;

  // Returns the first index and the count.
  std::pair<int64_t, int64_t> resolve(int64_t size) const;
};

// The sizes must add up to that of the axis.
Values split_into(Builder& b, Value x, int64_t axis, const Ints& sizes);

}  // namespace tensorlane
