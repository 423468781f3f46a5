#pragma once

#include "backends/webnn/plan.h"
#include "passes/partition.h"

namespace tensorlane::webnn {

struct Placement {
  // If the segment has no nodes, the CPU runs the graph itself, and the other parts may be missing.
  Partition parts;
  // Of the segment, unless that has no nodes. The obstacles are those of the whole graph.
  Plan plan;
};

// Finds the largest piece of the graph that a context can run.
Placement place(const Graph& graph, const Limits& limits, Evaluator evaluator = nullptr);

}  // namespace tensorlane::webnn
