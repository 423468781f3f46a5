// Convolutions whose filter or bias is computed at run time, and so cannot be packed ahead.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Whether the node is such a convolution in float32, and the patches of its input fit in a moderate tensor.
bool suits_patches(const Node& node);

// A Rewriter for such a node. It gathers the patch under each window, multiplies those by the filter, and adds the
// bias.
Values multiply_patches(Builder& b, const Node& node, const Values& inputs);

}  // namespace tensorlane
