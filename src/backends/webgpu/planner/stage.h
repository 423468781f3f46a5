#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace tensorlane::webgpu {

// A constant whose data stays in the core until JavaScript uploads it.
struct Weight {
  // Its place among the constants of the core's plan.
  size_t index;
  std::string identity;
};

// The graph's inputs are those of a run, and then the weights. Its own constants are scalars and the planner's tables.
struct Stage {
  Graph graph;
  std::vector<Weight> weights;

  size_t run_inputs() const { return graph.inputs.size() - weights.size(); }
};

// Reads what ../transcript.h describes. A weight that is stored in blocks or as float16 becomes the nodes that widen
// it, so kernels read it as it is stored.
Stage read_stage(std::string_view transcript);

}  // namespace tensorlane::webgpu
