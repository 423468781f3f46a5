#pragma once

#include "graph/builder.h"

namespace tensorlane::webnn {

// A Rewriter that expresses an unquantized node with operators that WebNN has, and that browsers get right.
Values decompose_node(Builder& b, const Node& node, const Values& inputs);

}  // namespace tensorlane::webnn
