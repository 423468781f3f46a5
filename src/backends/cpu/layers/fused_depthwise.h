// A depthwise layer, together with the layer that feeds it and the pointwise one that it feeds. They go down the image
// a band of rows at a time, so the wide tensors between them never leave the cache, and are never whole.
#pragma once

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

inline constexpr size_t kMaxFilterRows = 7;

// Only the last layer may have a residual. Without `after`, the channels come in fours.
struct DepthwiseBlock {
  std::optional<Layer> before;
  Layer filter;
  std::optional<Layer> after;
};

// Whether a layer gains from being part of a fused block. `after` is decided first.
bool suits_after(const Layer& filter, const Layer& after, size_t threads);
bool suits_before(const Layer& before, const Layer& filter);

// It takes the first layer's input, and then any residual.
Kernel fused_depthwise_kernel(DepthwiseBlock layers, size_t threads);

}  // namespace tensorlane::cpu
