// Small pieces that the lowerings of several families share.
#pragma once

#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

// A scalar of the type of `x`.
inline Value like(Builder& b, Value x, double value) { return b.scalar(value, x.element()); }

// Multiplies by a number, unless that is 1.
Value times(Builder& b, Value x, double factor);

// Adds an optional term, which may repeat over `x`.
Value add_term(Builder& b, Value x, Value term);

// Gives a result the type that it has in the file, which may be a half type that was computed as float32.
Value stored_as(Builder& b, Value y, DType dtype);

Value int64s(Builder& b, const Ints& values, const Shape& shape);

// Gives 0, 1, 2 and so on as int64, along one axis of a tensor whose other sizes are 1.
Value positions_along(Builder& b, size_t rank, size_t axis, int64_t count);

// Applies a function for which the graph has no node to each element of a float tensor.
Value each_real(Builder& b, Value x, double (*function)(double));

// The order of a transpose that swaps an axis with the last. It is its own inverse.
Ints swapped_with_last(size_t rank, int64_t axis);

// Views a tensor as a matrix, whose columns are the axes from `axis` on.
Value flattened_at(Builder& b, Value x, size_t axis);

// Makes axes non-negative, and throws if one is repeated.
Ints distinct_axes(Ints axes, size_t rank);

}  // namespace tensorlane::onnx
