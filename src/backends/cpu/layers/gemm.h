#pragma once

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

// Makes the GEMM kernel of a packed layer that is not depthwise. Its inputs are the layer's input and then any
// residual.
Kernel gemm_kernel(Layer layer, size_t threads);

}  // namespace tensorlane::cpu
