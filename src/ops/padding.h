// Operators that make a tensor larger.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

enum class PadMode : uint8_t {
  kEdge,       // Repeats the edge.
  kReflect,    // Mirrors the tensor around its edge.
  kSymmetric,  // Mirrors the tensor with its edge, which is thus repeated once.
};

// Pads `x` with its own elements. The value of `amounts` is ignored.
Value pad_from_edges(Builder& b, Value x, const Pad& amounts, PadMode mode);

// Pads `x` with a scalar of its type, which need not be a constant.
Value pad_with_scalar(Builder& b, Value x, Pad amounts, Value fill);

// Moves the elements of `x` so far apart along each of its axes, and puts a scalar of its type between them.
Value dilated(Builder& b, Value x, const Ints& dilations, Value fill);

// Cuts an axis to a length, or fills it up with zeros.
Value fit_axis(Builder& b, Value x, int64_t axis, int64_t length);

// Repeats `x` so many times along each axis.
Value tiled(Builder& b, Value x, const Ints& copies);

}  // namespace tensorlane
