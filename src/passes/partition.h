// Cuts a graph into the part that an accelerator takes, and what the CPU must do before and after it.
#pragma once

#include <vector>

#include "graph/graph.h"

namespace tensorlane {

struct Partition {
  // Takes the graph's inputs. It gives those of the segment, and then what the tail needs from before.
  Graph head;
  Graph segment;
  // Takes the segment's outputs and then the rest of the head's. It gives the graph's outputs.
  Graph tail;
};

// The segment has no node that `refused` marks, and as much of the work as one piece can have.
Partition partition(const Graph& graph, const std::vector<bool>& refused);

// The node as a graph. Its inputs are the operands that are not constants.
Graph isolate(const Node& node);

}  // namespace tensorlane
