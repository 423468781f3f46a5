// What a pass that matches patterns of float32 nodes asks about a graph.
#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"

namespace tensorlane {

// It sees only plain nodes: those that have no bounds, give float32, and read nothing but float32 and conditions.
// It also knows the maker of a condition that compares float32.
class Dataflow {
 public:
  explicit Dataflow(const Graph& graph);

  // These two give null if there is no such plain node.
  const Node* maker(Value x) const { return makers_[x.id()]; }
  const Node* last_reader(Value x) const { return last_readers_[x.id()]; }
  // Counts the readers of a value, with one more for each time that it is an output of the graph.
  int readers(Value x) const { return readers_[x.id()]; }

  // The maker of `x`, if it is such a node.
  const Node* made_by(Value x, UnaryOp op) const;
  const Node* made_by(Value x, BinaryOp op) const;

  // The value that `x` is a reshape of, or else `x`.
  Value unreshaped(Value x) const;

 private:
  // These three are indexed by a value's id.
  std::vector<const Node*> makers_;
  std::vector<const Node*> last_readers_;
  std::vector<int> readers_;
};

// The number in a constant of one element.
std::optional<double> scalar_in(Value x);

}  // namespace tensorlane
