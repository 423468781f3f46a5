// Runs a loop of simd/planes.h over the whole of a node.
#pragma once

#include "backends/cpu/kernel.h"
#include "backends/cpu/simd/planes.h"

namespace tensorlane::cpu {

// The node's inputs are broadcast to its output.
Kernel mapping_kernel(simd::Mapper mapper, const Node& node, size_t threads);

}  // namespace tensorlane::cpu
