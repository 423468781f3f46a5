// Products of tensors that are both computed in a run. The right one is packed as it is used.
#pragma once

#include "backends/cpu/kernel.h"

namespace tensorlane::cpu {

// Whether the node is a product of quantized bytes whose right operand is not a constant matrix. Its kernel needs that
// operand transposed.
bool is_byte_product(const Node& node);

}  // namespace tensorlane::cpu
