// Matrices that are quantized row by row.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Rounds each row of a float32 matrix to what `quantize_row` can hold, and leaves it as float32.
Value round_rows(Builder& b, Value x, DynamicRange mode);

// Looks up rows of a table that has a scale for each, and dequantizes only those.
Value dequantized_rows(Builder& b, Value table, Value ids);

}  // namespace tensorlane
