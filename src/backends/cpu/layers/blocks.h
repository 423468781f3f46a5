// The CPU's use of block-quantized weights, which it never expands whole.
#pragma once

#include <optional>

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

// Says how the weights of a float32 matrix multiplication are packed, if they are in blocks along the axis that it sums
// over.
std::optional<simd::BlockLayout> block_layout_of(const Node& node);

// Packs the weights and the bias of a layer that has `blocks`.
Bytes pack_blocks(const Layer& layer);

}  // namespace tensorlane::cpu
