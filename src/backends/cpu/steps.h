// Chooses the kernels that compute a graph.
#pragma once

#include <deque>
#include <vector>

#include "backends/cpu/memory_plan.h"

namespace tensorlane::cpu {

// A kernel that computes several nodes is given a stand-in node that has only their operands. Those nodes are added to
// `stand_ins`.
std::vector<Step> choose_steps(const Graph& graph, Xnnpack& xnn, std::deque<Node>& stand_ins);

}  // namespace tensorlane::cpu
