// Runs several element-wise nodes of float32 in one pass over memory. It takes a block of elements through all of them,
// so what lies between the nodes stays in the first-level cache and is never stored whole.
#pragma once

#include <vector>

#include "backends/cpu/kernel.h"

namespace tensorlane::cpu {

// Each node comes after those that it reads. Nothing else reads the result of any but the last.
using Chain = std::vector<const Node*>;

// `is_free` says which of the graph's nodes a chain may have.
std::vector<Chain> find_chains(const Graph& graph, const std::vector<bool>& is_free);

// Makes the chain's kernel, and lists the kernel's inputs.
Kernel chain_kernel(const Chain& chain, Values& inputs, size_t threads);

}  // namespace tensorlane::cpu
