#pragma once

#include "graph/builder.h"

namespace tensorlane {

// A Rewriter that computes a node in float32: it dequantizes the inputs, and converts the results back.
// A dynamic range is dropped, so that input is not rounded.
Values expand_to_float(Builder& b, const Node& node, const Values& inputs);

}  // namespace tensorlane
