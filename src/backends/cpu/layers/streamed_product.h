// The product of a few rows with a computed matrix, which is read where it lies. It serves the steps of a decoder whose
// attention has more to it than an Attention node can say, such as capped scores or a second mask.
#pragma once

#include "backends/cpu/kernel.h"

namespace tensorlane::cpu {

// Gives a kernel if that saves moving the matrix, and then adds what it reads to `inputs`. `makers` is as for
// `view_of`.
MaybeKernel streamed_product(const Node& node, std::span<const Node* const> makers, Values& inputs, size_t threads);

}  // namespace tensorlane::cpu
