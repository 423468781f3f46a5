// Circle's quantizers give any tensor any scale, and mean each operator to work on the real values. TFLite's kernels
// assume more: that a pool keeps its input's scale, say, or that uint8 weights of a float layer are really int8.
#pragma once

#include "formats/tflite/operator.h"

namespace tensorlane::tflite::circle {

// Lowers an operator as TFLite's where the two agree, and otherwise in float, between conversions.
Values lower(Builder& b, const Operator& op);

}  // namespace tensorlane::tflite::circle
