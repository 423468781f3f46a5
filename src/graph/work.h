#pragma once

#include "graph/graph.h"

namespace tensorlane {

// The plain steps that it takes to call a node's kernel.
inline constexpr double kStepsPerKernel = 8;

// Gives a rough count of arithmetic: the multiply-adds of a node with weights, the taps of a pool, and otherwise the
// elements that the node goes through.
double work_of(const Op& op, const Values& inputs, const TensorType& output);
double work_of(const Node& node);
double work_of(const Graph& graph);

// Gives the cost of the reference kernel, in the plain steps of a budget.
double plain_work_of(const Op& op, const Values& inputs, const TensorType& output);

// The plain steps that a loop takes to go through the nodes of its body once, apart from their own work.
double plain_work_of_step(const Graph& body);

}  // namespace tensorlane
