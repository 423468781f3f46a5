// Finds the nodes of a graph that our own kernels compute together.
#pragma once

#include <vector>

#include "backends/cpu/layers/layer.h"

namespace tensorlane::cpu {

// One layer, or those of a DepthwiseBlock.
struct Group {
  std::vector<Layer> layers;
  // All the nodes that the group replaces. Its kernel can run in the place of the last one.
  std::vector<const Node*> nodes;
};

std::vector<Group> find_groups(const Graph& graph, size_t threads);

// Makes the kernel of a group, whose layers must already be packed unless they are stored.
Kernel group_kernel(std::vector<Layer> layers, size_t threads);

}  // namespace tensorlane::cpu
