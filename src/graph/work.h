#pragma once

#include "graph/graph.h"

namespace tensorlane {

// A rough count of arithmetic: the products of a node with weights, the taps of a pool, and otherwise the elements that
// it goes through.
double work_of(const Op& op, const Values& inputs, const TensorType& output);
double work_of(const Node& node);
double work_of(const Graph& graph);

// What the reference kernel takes, in the plain steps of a budget.
double plain_work_of(const Op& op, const Values& inputs, const TensorType& output);

}  // namespace tensorlane
