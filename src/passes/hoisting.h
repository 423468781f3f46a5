// Takes a node out of a loop, to compute it for all the steps at once.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Each operand is the same in all steps, or has one more axis than the node's input and is the stack of those.
// Gives the stack of the node's outputs, or nothing if the node must stay in the loop.
Values hoist(Builder& b, const Node& node, Values operands, int64_t steps);

}  // namespace tensorlane
