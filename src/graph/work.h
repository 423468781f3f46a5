#pragma once

#include "graph/graph.h"

namespace tensorlane {

// A rough count of arithmetic: the products of a node with weights, and otherwise the elements that it goes through.
double work_of(const Node& node);
double work_of(const Graph& graph);

}  // namespace tensorlane
