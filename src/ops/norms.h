// Normalizations.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Normalizes floats over `axes`. The optional scale and bias have the sizes of those axes, in that order.
Value normalize(Builder& b, NormOp op, Value x, Value scale, Value bias, const Ints& axes, double epsilon);

// Lays a parameter out so that it broadcasts over `x`. It has one value, or one for each index of `axis`.
Value along_axis(Builder& b, Value parameter, Value x, int64_t axis);

// Multiplies by the scale and adds the bias, which are optional and as in `along_axis`.
Value scale_and_shift(Builder& b, Value x, Value scale, Value bias, int64_t axis);

}  // namespace tensorlane
