// A cache is an input that grows, to which one node appends rows, and whose result is an output.
#pragma once

#include <vector>

#include "graph/graph.h"

namespace tensorlane {

struct Cache {
  // Its places among the graph's inputs and outputs.
  size_t input;
  size_t output;
  size_t axis;
  // The id of the result of the Concat or the Append.
  size_t result;
};

// `next` is the graph of the next step.
std::vector<Cache> find_caches(const Graph& graph, const Graph& next);

// Gives a graph whose caches are inputs and outputs with their growing axis first, as a RowStore holds them. One node
// makes each of those outputs from its input. The nodes that read it get a transpose, which a kernel can read through.
Graph with_rows_first(const Graph& graph, const std::vector<Cache>& caches);

}  // namespace tensorlane
