// Complex numbers.
#pragma once

#include <array>

#include "graph/builder.h"

namespace tensorlane {

// The real and the imaginary parts of complex numbers, and the reverse.
std::array<Value, 2> split_complex(Builder& b, Value x);
Value join_complex(Builder& b, Value real, Value imaginary);

Value complex_abs(Builder& b, Value x);

}  // namespace tensorlane
