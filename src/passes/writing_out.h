// Writes out the nodes that carry other nodes, for a device that has no loops and few composites.
#pragma once

#include <functional>

#include "graph/builder.h"

namespace tensorlane {

// How many nodes `write_out` makes of a loop's steps. It is 0 for a loop that stays, and for any other node.
int64_t unrolled_nodes(const Node& node);

// Replaces each loop that is short enough by its steps, and each composite that is not kept by its definition.
Graph write_out(const Graph& graph, Evaluator evaluator, const std::function<bool(const Node&)>& is_kept);

}  // namespace tensorlane
