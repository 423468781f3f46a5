// A dense 3x3 convolution in float32, with a quarter of the products. The filter is transformed as it is used, so the
// weights are packed as for any other convolution and take no more memory.
#pragma once

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

// Whether a packed layer gains from it.
bool suits_winograd(const Layer& layer);

// Makes the layer's kernel, whose inputs are the layer's input and then any residual.
Kernel winograd_kernel(Layer layer, size_t threads);

}  // namespace tensorlane::cpu
