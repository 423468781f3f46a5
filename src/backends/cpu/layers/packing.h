// Puts a layer's weights in the order that simd/tiles.h describes.
#pragma once

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

Bytes pack_weights(const Layer& layer);

// Gives all the panels of one group of a packed layer that is not depthwise.
simd::Panels panels_of(const Layer& layer, size_t group = 0);

}  // namespace tensorlane::cpu
