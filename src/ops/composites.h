// Operators that are written in terms of the builder's own.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// The real and the imaginary parts of complex numbers, and the reverse.
std::array<Value, 2> split_complex(Builder& b, Value x);
Value join_complex(Builder& b, Value real, Value imaginary);

// Repeats `x` so many times along each axis.
Value tiled(Builder& b, Value x, const Ints& copies);

// Rounds each row of a float32 matrix to what `quantize_row` can hold, and leaves it as float32.
Value round_rows(Builder& b, Value x, DynamicRange mode);

// Looks up rows of a table that has a scale for each, and dequantizes only those.
Value dequantized_rows(Builder& b, Value table, Value ids);

// Divides by the root of the mean square along the last axis.
Value rms_norm(Builder& b, Value x, double epsilon);

// Normalizes over `axes`. The optional scale and bias have the sizes of those axes, in that order.
Value layer_norm(Builder& b, Value x, Value scale, Value bias, const Ints& axes, double epsilon);

}  // namespace tensorlane
