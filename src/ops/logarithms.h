#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Computes log(sum(powers)) over the axes, where the largest of each group is 1. Unlike that formula, it keeps its
// digits if the others are tiny, as they are in the log-softmax of a confident classifier.
Value log_of_sum(Builder& b, Value powers, const Ints& axes, bool keep_axes);

}  // namespace tensorlane
