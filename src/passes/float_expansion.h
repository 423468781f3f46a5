#pragma once

#include "graph/builder.h"

namespace tensorlane {

// A Rewriter that computes a node in float32: it dequantizes the inputs, and converts the results back. The input of a
// dynamic-range node is rounded as its own kernel would round it.
Values expand_to_float(Builder& b, const Node& node, const Values& inputs);

}  // namespace tensorlane
