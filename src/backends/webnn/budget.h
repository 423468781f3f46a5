// Limits what a plan may cost. A small file can describe a graph for which WebNN needs far more time or memory than the
// CPU, which shares weights, runs loops as loops, and skips padding. docs/backends.md states these limits to users.
#pragma once

#include <string_view>

#include "graph/graph.h"

namespace tensorlane::webnn {

// These say what is too large, or give an empty string. Neither reads a constant or lowers a node.
std::string_view excess_of(const Node& node);
// A node that is too large by itself stays on the CPU, so its weights and tables do not count here.
std::string_view excess_of(const Graph& graph);

}  // namespace tensorlane::webnn
