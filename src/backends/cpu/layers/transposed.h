// A transposed convolution as a product: each pixel is multiplied by all the taps at once, and each tap's share is then
// added to the result that it falls on.
#pragma once

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

// Makes the layer's kernel, whose inputs are the layer's input and then any residual.
Kernel transposed_kernel(Layer layer, size_t threads);

}  // namespace tensorlane::cpu
