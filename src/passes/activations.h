#pragma once

#include "graph/graph.h"

namespace tensorlane {

// Replaces the float32 nodes of each GELU and hard swish that a file spells out by one.
void recognize_activations(Graph& graph);

}  // namespace tensorlane
