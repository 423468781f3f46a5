#pragma once

#include "backends/webnn/plan.h"
#include "graph/builder.h"

namespace tensorlane::webnn {

// Rewrites what WebNN lacks, or what browsers get wrong, in terms that it has. Afterwards, quantized values meet only
// conversions and reshapes, in the dequantize-compute-quantize pattern that browsers fuse.
Graph legalize(const Graph& graph, const Limits& limits, Evaluator evaluator);

}  // namespace tensorlane::webnn
