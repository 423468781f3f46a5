#include "passes/partition.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "graph/work.h"
#include "passes/rewrite.h"

namespace tensorlane {
namespace {

using Nodes = std::vector<const Node*>;

// Each cut leaves two sides that may be cut again, so a graph has at most 15 segments.
constexpr int kMostCutDepth = 4;
// A further segment must do this much work for each byte that it sends or receives, besides that of a round trip.
constexpr double kWorkPerByte = 16;

// Gives the nodes before the segment with the most work, those in it, and those after it.
//
// The refused nodes before some cut go first with all that they need, and the others go last with all that needs them.
// This tries every cut at once: a node is in the segment for the cuts from `first` to `last`.
std::array<Nodes, 3> cut(const Graph& graph, const Nodes& nodes, const std::vector<bool>& refused) {
  const auto is_refused = [&](size_t i) { return refused[nodes[i] - graph.nodes.data()]; };
  const size_t count = nodes.size();
  std::vector<size_t> first(count);
  std::vector<size_t> last(count, count);
  std::vector<size_t> of_value(graph.values.size());
  for (size_t i = 0; i < count; ++i) {
    for (const Value input : nodes[i]->inputs) first[i] = std::max(first[i], of_value[input.id()]);
    if (is_refused(i)) first[i] = i + 1;
    for (const Value output : nodes[i]->outputs) of_value[output.id()] = first[i];
  }
  of_value.assign(of_value.size(), count);
  std::vector<double> gain(count + 2);
  for (size_t i = count; i-- > 0;) {
    for (const Value output : nodes[i]->outputs) last[i] = std::min(last[i], of_value[output.id()]);
    if (is_refused(i)) last[i] = i;
    for (const Value input : nodes[i]->inputs) of_value[input.id()] = std::min(of_value[input.id()], last[i]);
    if (first[i] > last[i]) continue;
    gain[first[i]] += work_of(*nodes[i]);
    gain[last[i] + 1] -= work_of(*nodes[i]);
  }
  for (size_t i = 1; i < gain.size(); ++i) gain[i] += gain[i - 1];
  const size_t best = std::max_element(gain.begin(), gain.end() - 1) - gain.begin();
  std::array<Nodes, 3> sides;
  for (size_t i = 0; i < count; ++i) sides[best > last[i] ? 0 : best < first[i] ? 2 : 1].push_back(nodes[i]);
  return sides;
}

Graph extract(const Nodes& nodes, const Values& inputs, const Values& outputs) {
  Builder b;
  std::map<size_t, Value> copies;
  const auto copies_of = [&](const Values& values) {
    Values results;
    for (const Value value : values)
      results.push_back(value.is_constant() ? b.constant(value.constant()) : copies[value.id()]);
    return results;
  };
  for (const Value input : inputs) copies[input.id()] = b.input(input.type());
  for (const Node* node : nodes) {
    b.set_label(node->label);
    const Values results = copy_node(b, *node, copies_of(node->inputs));
    for (size_t i = 0; i < results.size(); ++i) copies[node->outputs[i].id()] = results[i];
  }
  Values results = copies_of(outputs);
  return std::move(b).finish(std::move(results));
}

bool outweighs_transfers(const Part& segment) {
  double bytes = 0;
  for (const Values* list : {&segment.inputs, &segment.outputs}) {
    for (const Value value : *list) bytes += static_cast<double>(value.type().byte_size());
  }
  return work_of(segment.graph) >= kRoundTripWork + kWorkPerByte * bytes;
}

void add_parts(const Graph& graph, const Nodes& nodes, const std::vector<bool>& refused, int depth,
               std::vector<Part>& parts) {
  if (nodes.empty()) return;
  const auto [before, middle, after] = cut(graph, nodes, refused);
  Part segment = make_part(graph, middle, true);
  if (middle.empty() || depth == kMostCutDepth || (depth > 0 && !outweighs_transfers(segment))) {
    Part rest = make_part(graph, nodes, false);
    parts.push_back(std::move(rest));
    return;
  }
  add_parts(graph, before, refused, depth + 1, parts);
  parts.push_back(std::move(segment));
  add_parts(graph, after, refused, depth + 1, parts);
}

}  // namespace

Part make_part(const Graph& graph, const Nodes& nodes, bool is_segment) {
  std::vector<int> other_readers = count_readers(graph);
  std::vector<bool> is_known(graph.values.size());
  Part part{{}, {}, {}, is_segment};
  for (const Node* node : nodes) {
    for (const Value input : node->inputs) {
      --other_readers[input.id()];
      if (!input.is_constant() && !is_known[input.id()]) part.inputs.push_back(input);
      is_known[input.id()] = true;
    }
    for (const Value output : node->outputs) is_known[output.id()] = true;
  }
  for (const Node* node : nodes) {
    for (const Value output : node->outputs) {
      if (other_readers[output.id()] > 0) part.outputs.push_back(output);
    }
  }
  part.graph = extract(nodes, part.inputs, part.outputs);
  return part;
}

std::vector<Part> partition(const Graph& graph, const std::vector<bool>& refused) {
  Nodes nodes;
  for (const Node& node : graph.nodes) nodes.push_back(&node);
  std::vector<Part> parts;
  add_parts(graph, nodes, refused, 0, parts);
  return parts;
}

Graph isolate(const Node& node) {
  Values inputs = node.inputs;
  std::erase_if(inputs, [](Value input) { return input.is_constant(); });
  return extract({&node}, inputs, node.outputs);
}

}  // namespace tensorlane
