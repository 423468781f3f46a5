#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Finds each log(sum(exp(x - max(x)))) that a file spells out, and computes it with `log_of_sum`.
void refine_log_sum_exp(Graph& graph, Evaluator evaluator);

}  // namespace tensorlane
