#pragma once

#include <span>

#include "graph/builder.h"

namespace tensorlane {

// Gives integer operands and results to the float nodes that stand between a dequantization and a quantization. It is
// the inverse of `expand_to_float`. Sums and averages stay in float, since their integer kernels break ties
// differently. `forms` are the `quantized_forms` of the builder that made the graph.
void fuse_quantization(Graph& graph, std::span<const ConstantTensor> forms, Evaluator evaluator);

}  // namespace tensorlane
