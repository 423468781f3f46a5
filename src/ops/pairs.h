// Functions of two elements for which the graph has no node. The operands have one type, and broadcast.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// The kernel is given both operands in the result's shape.
Value opaque_pair(Builder& b, Value x, Value y, decltype(Opaque::kernel) kernel);

// A result that does not fit the type wraps around.
Value each_integer_pair(Builder& b, Value x, Value y, int64_t (*combine)(int64_t x, int64_t y, DType dtype));

// These two are for `each_integer_pair`. A shift by a negative amount, or by the whole width or more, gives 0.
int64_t common_bits(int64_t x, int64_t y, DType dtype);
int64_t shifted_left(int64_t x, int64_t amount, DType dtype);

}  // namespace tensorlane
