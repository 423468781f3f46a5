#pragma once

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

// Up to this many rows read stored weights without packing them.
inline constexpr size_t kFewRows = 4;

// Makes the kernel of a layer whose weights are `stored`. Its inputs are the layer's input and then any residual.
Kernel stored_kernel(StoredWeights stored, Layer layer, size_t threads);

}  // namespace tensorlane::cpu
