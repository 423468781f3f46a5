// Decides where each value of a graph lives while it runs.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backends/cpu/kernel.h"
#include "base/arena.h"

namespace tensorlane::cpu {

// A node and its kernel. Reshapes have none, since they share their input's memory.
struct Step {
  const Node* node;
  Kernel kernel;
  size_t workspace_offset = 0;
  // Whether, in the current run, it writes over one of the graph's inputs.
  bool overwrites_input = false;
  // Where the list of kernels has its operands.
  size_t first_operand = 0;
};

struct MemoryPlan {
  struct Placed {
    Value value;
    size_t offset;
  };

  // An UpdateSlice that can be done in the memory of one of the graph's inputs, since nothing later reads what it
  // replaces.
  struct Update {
    size_t step;
    size_t input;
  };

  // For each value, the one whose memory it uses. Everything below is in terms of these owners.
  Values owners;
  // The constants that a kernel reads as they are.
  Values constants;
  // The values that the caller keeps. They are allocated for each run.
  Values results;
  std::vector<Placed> intermediates;
  std::vector<Update> updates;
  size_t arena_size = 0;
  // The arena's blocks, and the one that holds each intermediate value, by the value's id.
  std::vector<Block> blocks;
  std::vector<std::optional<size_t>> block_of;
};

// Plans the arena, and also sets the steps' workspace offsets.
MemoryPlan plan_memory(const Graph& graph, std::span<Step> steps);

}  // namespace tensorlane::cpu
