// Decides where each value of a graph lives while it runs.
#pragma once

#include <span>
#include <vector>

#include "backends/cpu/kernel.h"

namespace tensorlane::cpu {

// A node and its kernel. Reshapes have none, since they share their input's memory.
struct Step {
  const Node* node;
  Kernel kernel;
  size_t workspace_offset = 0;
};

struct MemoryPlan {
  struct Placed {
    Value value;
    size_t offset;
  };

  // For each value, the one whose memory it uses. Everything below is in terms of these owners.
  Values owners;
  // Those that a kernel or the caller reads as they are.
  Values constants;
  // Those that the caller keeps, which are allocated for each run.
  Values results;
  std::vector<Placed> intermediates;
  size_t arena_size = 0;
};

// Also sets the steps' workspace offsets.
MemoryPlan plan_memory(const Graph& graph, std::span<Step> steps);

}  // namespace tensorlane::cpu
