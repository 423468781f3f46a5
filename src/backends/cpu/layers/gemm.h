#pragma once

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

// The kernel of a packed layer that is not depthwise. It takes the layer's input, and then any residual.
Kernel gemm_kernel(Layer layer, size_t threads);

}  // namespace tensorlane::cpu
