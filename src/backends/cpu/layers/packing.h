// Puts a layer's weights in the order that simd/tiles.h describes.
#pragma once

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

Bytes pack_weights(const Layer& layer);

// Gives the factors for the sums of a packed depthwise layer, or null if they need none.
const float* scales_of_filter(const Layer& layer);

// These three look at a packed float layer. `pack_sparse` lists the weights that are not 0, as simd/sparse.h describes.
// Its result is empty if there are too many, and it is only worth asking if the layer `may_be_sparse`.
bool may_be_sparse(const Layer& layer);
Bytes pack_sparse(const Layer& layer);
bool has_only_whole_weights(const Layer& layer);

// Gives all the panels of one group of a packed layer that is not depthwise.
simd::Panels panels_of(const Layer& layer, size_t group = 0);

}  // namespace tensorlane::cpu
