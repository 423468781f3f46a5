#pragma once

#include <functional>

#include "graph/builder.h"

namespace tensorlane {

// Builds what replaces `node`, given its inputs in the new graph. Returns one value for each of its outputs.
using Rewriter = std::function<Values(Builder& b, const Node& node, const Values& inputs)>;

// Builds what replaces each node of `graph`, with `inputs` in place of its own. Returns what replaces its outputs.
Values replay(Builder& b, const Graph& graph, const Values& inputs, const Rewriter& rewriter);

// A new graph with the same inputs and outputs. Constants fold only if there is an evaluator.
Graph rewrite(const Graph& graph, Evaluator evaluator, const Rewriter& rewriter);

// Builds the decomposition of a composite node, and passes each of its nodes to `rewriter`.
Values expand_composite(Builder& b, const Node& node, const Values& inputs, const Rewriter& rewriter);

// The Rewriter that changes nothing.
Values copy_node(Builder& b, const Node& node, const Values& inputs);

}  // namespace tensorlane
