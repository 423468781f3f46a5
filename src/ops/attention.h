// Scaled dot-product attention.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Builds an Attention node, whose struct describes the operands. The mask may be omitted, and the definition is filled
// in.
Value attention(Builder& b, Value queries, Value keys, Value values, Value mask, Attention options);

}  // namespace tensorlane
