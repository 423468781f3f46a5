// Decides where each value of a graph lives while it runs.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backends/cpu/arena.h"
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
  // The constants that a kernel or the caller reads as they are.
  Values constants;
  // The values that the caller keeps. They are allocated for each run.
  Values results;
  std::vector<Placed> intermediates;
  size_t arena_size = 0;
  // The arena's blocks, and the one that holds each intermediate value, by the value's id.
  std::vector<Block> blocks;
  std::vector<std::optional<size_t>> block_of;
};

// Also sets the steps' workspace offsets.
MemoryPlan plan_memory(const Graph& graph, std::span<Step> steps);

}  // namespace tensorlane::cpu
