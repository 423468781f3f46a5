// How a backend runs a composite node for which it has no kernel.
#pragma once

#include "graph/graph.h"

namespace tensorlane {

// Null if the node is not a composite.
const Composite* as_composite(const Op& op);

// The composite's definition as a graph, with an input for each of the node's. It holds no composite.
Graph decompose(const Node& node);

}  // namespace tensorlane
