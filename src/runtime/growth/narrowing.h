#pragma once

#include "graph/graph.h"

namespace tensorlane {

// Computes only the part of a value that a slice takes from it. Some exports work out a bias or a mask for every pair
// of positions in each step, and then take its last row.
Graph narrow_to_slices(const Graph& graph);

}  // namespace tensorlane
