#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Stores quantized uint8 activations as int8, in a network that multiplies them by int8 weights. XNNPACK and browsers
// have integer kernels only for operands of one type.
void sign_activations(Graph& graph, Evaluator evaluator);

}  // namespace tensorlane
