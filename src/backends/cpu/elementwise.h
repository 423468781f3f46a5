// Runs a loop of simd/elementwise.h over the whole of a node.
#pragma once

#include "backends/cpu/kernel.h"
#include "backends/cpu/simd/elementwise.h"

namespace tensorlane::cpu {

// The node's inputs are broadcast to its output.
Kernel mapping_kernel(simd::Mapper mapper, const Node& node, size_t threads);

// Divides rows of `length` elements among threads. Each row is computed by itself, and may overwrite its input.
using RowFunction = std::function<void(const Buffers& buffers, size_t first, size_t count)>;
Kernel row_kernel(RowFunction compute, size_t rows, size_t length, size_t threads);

}  // namespace tensorlane::cpu
