#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Rewrites a node's attributes for operands and a result that are transposed by `order`. Returns whether the node can
// take those.
bool permute_axes(Op& op, const Ints& order);

// Moves transposes past the nodes that work in any order of axes, so that they meet and cancel. A network that was
// written in NCHW is then transposed only at its ends.
// The graph stays as it is if that would transpose more bytes.
void sink_transposes(Graph& graph, Evaluator evaluator);

}  // namespace tensorlane
