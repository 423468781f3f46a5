// Operators that are written in terms of the builder's own.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Normalizes over `axes`. The optional scale and bias have the sizes of those axes, in that order.
Value layer_norm(Builder& b, Value x, Value scale, Value bias, const Ints& axes, double epsilon);

}  // namespace tensorlane
