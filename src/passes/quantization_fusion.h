#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Gives integer operands and results to the float nodes that stand between a dequantization and a quantization. It is
// the inverse of `expand_to_float`. Sums and averages stay in float, since their integer kernels break ties otherwise.
Graph fuse_quantization(const Graph& graph, Evaluator evaluator);

}  // namespace tensorlane
