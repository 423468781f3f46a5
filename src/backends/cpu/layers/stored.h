// Finds the products whose weights are read where the file has them, so that a model holds them only once.
#pragma once

#include <span>

#include "backends/cpu/layers/grouping.h"

namespace tensorlane::cpu {

// Sets `stored` for those of a graph's layers that are not to be packed.
void choose_stored(const Graph& graph, std::span<Group> groups);

// Whether over so many bytes of wasm memory are allocated.
bool uses_over(size_t bytes);

}  // namespace tensorlane::cpu
