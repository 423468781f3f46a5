// Cuts a graph into the segments that a device takes, and the parts that the CPU computes around them.
#pragma once

#include <vector>

#include "graph/graph.h"

namespace tensorlane {

// The CPU does about this much work in the time of a round trip to a device.
inline constexpr double kRoundTripWork = 0x1p21;

struct Part {
  Graph graph;
  // The values of the whole graph that this one's inputs and outputs stand for.
  Values inputs;
  Values outputs;
  bool is_segment = false;
};

// Gives the parts in the order in which they run. No segment has a node that `refused` marks. One segment has as much
// of the work as an unbroken piece can have. There are others only where their work outweighs their transfers.
std::vector<Part> partition(const Graph& graph, const std::vector<bool>& refused);

// Makes a part of some of a graph's nodes, which are in order. It reads what they do not make, and gives what anything
// else reads.
Part make_part(const Graph& graph, const std::vector<const Node*>& nodes, bool is_segment = false);

// Makes a graph of one node. Its inputs are the operands that are not constants.
Graph isolate(const Node& node);

}  // namespace tensorlane
