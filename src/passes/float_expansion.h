#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Rounds the input of a dynamic-range node as its own kernel would.
Value round_input(Builder& b, const Node& node, Value x);

// A Rewriter that computes a node in float32: it dequantizes the inputs, and converts the results back. The input of a
// dynamic-range node goes through `round_input`.
Values expand_to_float(Builder& b, const Node& node, const Values& inputs);

}  // namespace tensorlane
