#pragma once

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

// Makes the GEMM kernel of a packed layer that is not depthwise. Its inputs are the layer's input and then any
// residual.
Kernel gemm_kernel(Layer layer, size_t threads);

// Some of the columns of one group. A sparse layer can only multiply by all of them.
struct Columns {
  size_t group;
  size_t first;
  size_t count;
};

// Multiplies rows by a packed layer's weights, in whichever form they are. The first gives the size of `scratch`.
size_t multiplying_size(const Layer& layer);
void multiply_columns(const Layer& layer, const simd::Rows& rows, const Columns& columns, const simd::Target& target,
                      std::byte* scratch);

}  // namespace tensorlane::cpu
