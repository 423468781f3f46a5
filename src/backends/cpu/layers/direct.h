// A convolution whose GEMM reads each window from a padded copy of the image. That copies each pixel about once, where
// gathering the windows would copy it for each tap.
#pragma once

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

// Whether a packed layer can do so, and gains from it.
bool suits_direct(const Layer& layer);

// Makes the layer's kernel, whose inputs are the layer's input and then any residual.
Kernel direct_kernel(Layer layer, size_t threads);

}  // namespace tensorlane::cpu
