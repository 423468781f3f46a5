#include "passes/partition.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "graph/work.h"
#include "passes/rewrite.h"

namespace tensorlane {
namespace {

enum class Part : uint8_t { kHead, kSegment, kTail };

// The refused nodes before some cut go to the head with all that they need, and the others to the tail with all that
// needs them. This tries every cut at once: a node is in the segment for the cuts from `first` to `last`.
std::vector<Part> choose_parts(const Graph& graph, const std::vector<bool>& refused) {
  const size_t count = graph.nodes.size();
  std::vector<size_t> first(count);
  std::vector<size_t> last(count, count);
  std::vector<size_t> of_value(graph.values.size());
  for (size_t i = 0; i < count; ++i) {
    for (const Value input : graph.nodes[i].inputs) first[i] = std::max(first[i], of_value[input.id()]);
    if (refused[i]) first[i] = i + 1;
    for (const Value output : graph.nodes[i].outputs) of_value[output.id()] = first[i];
  }
  of_value.assign(of_value.size(), count);
  std::vector<double> gain(count + 2);
  for (size_t i = count; i-- > 0;) {
    for (const Value output : graph.nodes[i].outputs) last[i] = std::min(last[i], of_value[output.id()]);
    if (refused[i]) last[i] = i;
    for (const Value input : graph.nodes[i].inputs) of_value[input.id()] = std::min(of_value[input.id()], last[i]);
    if (first[i] > last[i]) continue;
    gain[first[i]] += work_of(graph.nodes[i]);
    gain[last[i] + 1] -= work_of(graph.nodes[i]);
  }
  for (size_t i = 1; i < gain.size(); ++i) gain[i] += gain[i - 1];
  const size_t cut = std::max_element(gain.begin(), gain.end() - 1) - gain.begin();
  std::vector<Part> parts;
  for (size_t i = 0; i < count; ++i)
    parts.push_back(cut > last[i] ? Part::kHead : cut < first[i] ? Part::kTail : Part::kSegment);
  return parts;
}

Graph extract(const std::vector<const Node*>& nodes, const Values& inputs, const Values& outputs) {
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

}  // namespace

Partition partition(const Graph& graph, const std::vector<bool>& refused) {
  const std::vector<Part> parts = choose_parts(graph, refused);
  std::array<std::vector<const Node*>, 3> nodes;
  std::vector<Part> maker(graph.values.size(), Part::kHead);
  // By the part that makes a value, and the later one that reads it.
  std::array<std::array<Values, 3>, 3> crossing;
  // By value, and the part that reads it.
  std::vector<std::array<bool, 3>> is_listed(graph.values.size());
  const auto read = [&](const Values& values, Part reader) {
    const auto to = static_cast<size_t>(reader);
    for (const Value value : values) {
      const auto from = static_cast<size_t>(maker[value.id()]);
      if (!value.is_constant() && from != to && !std::exchange(is_listed[value.id()][to], true))
        crossing[from][to].push_back(value);
    }
  };
  for (size_t i = 0; i < parts.size(); ++i) {
    const Node& node = *nodes[static_cast<size_t>(parts[i])].emplace_back(&graph.nodes[i]);
    read(node.inputs, parts[i]);
    for (const Value output : node.outputs) maker[output.id()] = parts[i];
  }
  read(graph.outputs, Part::kTail);

  const auto with_bypass = [&](Values values) {
    values.insert(values.end(), crossing[0][2].begin(), crossing[0][2].end());
    return values;
  };
  return {extract(nodes[0], graph.inputs, with_bypass(crossing[0][1])),
          extract(nodes[1], crossing[0][1], crossing[1][2]),
          extract(nodes[2], with_bypass(crossing[1][2]), graph.outputs)};
}

Graph isolate(const Node& node) {
  Values inputs = node.inputs;
  std::erase_if(inputs, [](Value input) { return input.is_constant(); });
  return extract({&node}, inputs, node.outputs);
}

}  // namespace tensorlane
