#pragma once

#include "graph/builder.h"

namespace tensorlane::webnn {

// Rewrites a graph for a context that prefers NCHW. Convolutions, pools and resizes get such images, with OIHW filters,
// or IOHW for transposed convolutions. The nodes between them follow where they can, so that few transposes are left.
// The graph must be legalized, and only the planner can read the result. With an evaluator, constants are rearranged
// now.
Graph to_channels_first(const Graph& graph, Evaluator evaluator);

}  // namespace tensorlane::webnn
