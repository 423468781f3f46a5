// Turns a loop whose steps constants count into a Scan, with as little as possible in its body.
#pragma once

#include <optional>
#include <vector>

#include "graph/builder.h"

namespace tensorlane {

struct LoopStep {
  // It takes what the loop carries and gives the next of each, and then whether another step follows.
  Graph graph;
  // For a stack, which starts empty, the graph gives instead the item to add to it.
  std::vector<bool> is_stack;
};

// Builds what a loop of at least one step makes of `carried`, and takes the plain steps of its work off the allowance.
// Gives nothing if that is too little, or if data decides when the loop ends.
std::optional<Values> scan_loop(Builder& b, const LoopStep& step, const Values& carried, double& allowance);

}  // namespace tensorlane
