// A transposed convolution whose windows do not overlap is a pointwise convolution with a channel for each tap.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Whether the node is such a convolution, in float32.
bool has_separate_windows(const Node& node);

Values spread_pointwise(Builder& b, const Node& node, const Values& inputs);

}  // namespace tensorlane
