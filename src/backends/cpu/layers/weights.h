// Says which of a node's weights can be packed, and names them once they are.
#pragma once

#include <string>

#include "graph/graph.h"

namespace tensorlane::cpu {

// The kinds of kernel for constant weights. Those that are not float take bytes of either sign in any mix, with a zero
// point for each channel.
enum class WeightFormat : uint8_t { kNone, kFloat, kQuantized, kDynamic };

WeightFormat weight_format(const Node& node);

// Gives the cache key of the node's packed weights. `geometry` is whatever else decides their order.
std::string packing_key(const Node& node, const Ints& geometry);

}  // namespace tensorlane::cpu
