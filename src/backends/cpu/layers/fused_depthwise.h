// A depthwise convolution fused with the layer that feeds it and the pointwise layer that it feeds. The three move down
// the image a band of rows at a time, so the wide tensors between them stay in the cache and are never stored whole.
#pragma once

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

inline constexpr size_t kMaxFilterRows = 256;

// The number of the input's rows that a thread holds for a filter.
size_t ring_rows(const Layer& filter);

// The layers of a fused block. Only the last may have a residual.
struct DepthwiseBlock {
  std::optional<Layer> before;
  Layer filter;
  std::optional<Layer> after;
};

// These say whether a layer gains from being part of a fused block. `after` is decided first.
bool suits_after(const Layer& filter, const Layer& after, size_t threads);
bool suits_before(const Layer& before, const Layer& filter);

// Makes the block's kernel, whose inputs are the first layer's input and then any residual.
Kernel fused_depthwise_kernel(DepthwiseBlock layers, size_t threads);

}  // namespace tensorlane::cpu
