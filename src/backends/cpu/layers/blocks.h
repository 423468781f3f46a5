// Packs the block-quantized weights that cannot be read as they are stored. They are never expanded whole.
#pragma once

#include <optional>

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

// Whether the values that one result sums over are neighbours where they are stored.
bool is_stored_by_column(const MatMul& matmul, const BlockQuantized& blocks);

// How many of each column's `depth` values share a block, when they are stored `stride` apart.
int64_t block_along(const BlockQuantized& blocks, int64_t depth, int64_t stride);

// Says how the weights of a float32 matrix multiplication are packed, if they are in blocks along the axis that it sums
// over.
std::optional<simd::BlockLayout> block_layout_of(const Node& node);

// Packs the weights and the bias of a layer that has `blocks`.
Bytes pack_blocks(const Layer& layer);

}  // namespace tensorlane::cpu
