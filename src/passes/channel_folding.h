#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Folds into a float convolution's filter and bias the arithmetic after it that has one constant for each channel, such
// as a batch normalization. A clamp after that becomes its bounds. Reshapes that keep the channels may come between.
void fold_channel_constants(Graph& graph, Evaluator evaluator);

}  // namespace tensorlane
