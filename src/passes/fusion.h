#pragma once

#include "graph/graph.h"

namespace tensorlane {

// Moves each clamp into the bounds of the node before it, and each zero padding into the convolution after it.
void fuse(Graph& graph);

}  // namespace tensorlane
