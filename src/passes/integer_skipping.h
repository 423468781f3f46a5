#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Skips the integer tensors of a network that quantizes at run time. Its bytes are rounded from float32 and converted
// back, and its int32 sums are cast to float32, so the nodes on either side can pass float32 to each other. Sums that
// are needed as integers stay exact.
void skip_integers(Graph& graph, Evaluator evaluator);

}  // namespace tensorlane
