// Puts a layer's weights in the order that simd/tiles.h describes.
#pragma once

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

Bytes pack_weights(const Layer& layer);

// All the panels of one group of a packed layer that is not depthwise.
simd::Panels panels_of(const Layer& layer, size_t group = 0);

// `first` is the start of a panel.
inline simd::Panels columns_of(const simd::Panels& panels, size_t first, size_t count) {
  return {panels.data + first / simd::kPanel * panel_size(panels.type, panels.steps), panels.type, panels.steps, count};
}

}  // namespace tensorlane::cpu
