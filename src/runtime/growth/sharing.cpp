#include "runtime/growth/sharing.h"

#include <algorithm>
#include <map>

namespace tensorlane {
namespace {

// Weights are larger, and are equal only if they are the same.
constexpr int64_t kMostComparedElements = 64;
// A node is compared with no more than this many others that have its operands.
constexpr size_t kMostCandidates = 16;

// Whether two nodes with the same computed operands have the same results.
bool are_twins(const Node& a, const Node& b) {
  const auto is_same_operand = [](Value x, Value y) {
    if (!x.is_constant()) return true;
    const bool is_comparable = x.count() <= kMostComparedElements || x.operand().data == y.operand().data;
    return x.type() == y.type() && is_comparable && is_same_constant(x, y);
  };
  return have_same_form(a.op, b.op) && sizes_of(a.op) == sizes_of(b.op) && a.bounds == b.bounds &&
         a.output().type() == b.output().type() && std::ranges::equal(a.inputs, b.inputs, is_same_operand);
}

// By a value's id, this gives the id of the first value that is equal to it at every step.
Ints find_originals(const Graph& graph, const Graph& next) {
  Ints originals = iota(graph.values.size());
  std::map<Ints, std::vector<size_t>> by_operands;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    if (is_sealed(node)) continue;
    Ints operands;
    for (const Value x : node.inputs) operands.push_back(x.is_constant() ? -1 : originals[x.id()]);
    std::vector<size_t>& candidates = by_operands[operands];
    const auto twin = std::ranges::find_if(candidates, [&](size_t other) {
      return are_twins(node, graph.nodes[other]) && are_twins(next.nodes[i], next.nodes[other]);
    });
    if (twin != candidates.end()) {
      originals[node.output().id()] = static_cast<int64_t>(graph.nodes[*twin].output().id());
    } else if (candidates.size() < kMostCandidates) {
      candidates.push_back(i);
    }
  }
  return originals;
}

}  // namespace

void share_equal_nodes(Probes<Graph>& graphs) {
  const Ints originals = find_originals(graphs[0], graphs[1]);
  for (Graph& graph : graphs) {
    for (Node& node : graph.nodes) {
      for (Value& x : node.inputs) x = Value(&graph.values[originals[x.id()]]);
    }
    remove_dead_nodes(graph);
  }
}

}  // namespace tensorlane
