// Finds the composites that a file spells out.
#pragma once

#include "graph/builder.h"
#include "passes/dataflow.h"

namespace tensorlane {

// Replaces the float32 nodes of each layer norm, RMS norm and attention by one, if nothing else reads their inner
// values.
void recognize_composites(Graph& graph, Evaluator evaluator);

// A composite that computes `result`. There is none if `result` is omitted.
struct Match {
  Value result;
  Op op;
  Values inputs;
  // The shape that the composite takes each input in.
  std::vector<Shape> shapes;
  // The rest is for attention. These products with a number have become part of its scale.
  Values factors{};
  bool values_are_columns = false;
};

// Each starts from a node that every spelling has: a root or its inverse, and a softmax.
Match match_normalization(const Dataflow& flow, const Node& root);
Match match_attention(const Dataflow& flow, const Node& softmax);

}  // namespace tensorlane
