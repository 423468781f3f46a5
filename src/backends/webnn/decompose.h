#pragma once

#include "graph/builder.h"

namespace tensorlane::webnn {

// A Rewriter that puts a node which is not quantized in terms that WebNN has, and that browsers get right.
Values decompose_node(Builder& b, const Node& node, const Values& inputs);

}  // namespace tensorlane::webnn
