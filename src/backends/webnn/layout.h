#pragma once

#include "graph/builder.h"

namespace tensorlane::webnn {

// For a context that prefers NCHW. Convolutions, pools and resizes get such images, with filters of OIHW, or IOHW if
// they are transposed. The nodes between them follow where they can, so that few transposes are left.
// The graph must be legal, and only the planner can read the result. With an evaluator, constants are rearranged now.
Graph to_channels_first(const Graph& graph, Evaluator evaluator);

}  // namespace tensorlane::webnn
