#include "formats/onnx/ordering.h"

#include <map>

#include "base/budget.h"

namespace tensorlane::onnx {
namespace {

constexpr double kStepsPerName = 64;

using Producers = std::map<std::string_view, size_t>;

// Lists the producers of what a node reads, itself or in its subgraphs.
void find_sources(const proto::Node& node, const Producers& producers, std::vector<size_t>& sources) {
  const auto note = [&](std::string_view name) {
    charge_work(kStepsPerName + static_cast<double>(name.size()));
    const auto found = producers.find(name);
    if (found != producers.end() && !name.empty()) sources.push_back(found->second);
  };
  for (const std::string_view name : node.inputs) note(name);
  for (const proto::Attribute& attribute : node.attributes) {
    if (!attribute.graph) continue;
    for (const proto::Node& inner : attribute.graph->nodes) find_sources(inner, producers, sources);
    for (const proto::ValueInfo& output : attribute.graph->outputs) note(output.name);
  }
}

}  // namespace

// A circle is cut where it closes. If the circle is real, the converter then finds a name that has no value.
std::vector<const proto::Node*> sorted_nodes(const proto::Graph& graph) {
  enum class State : uint8_t { kNew, kOpen, kDone };
  Producers producers;
  std::vector<size_t> stack;
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    for (const std::string_view name : graph.nodes[i].outputs) {
      charge_work(kStepsPerName + static_cast<double>(name.size()));
      producers[name] = i;
    }
    stack.push_back(i);
  }
  std::vector<State> states(graph.nodes.size());
  std::vector<const proto::Node*> sorted;
  while (!stack.empty()) {
    const size_t i = stack.back();
    if (states[i] == State::kNew) {
      states[i] = State::kOpen;
      std::vector<size_t> sources;
      find_sources(graph.nodes[i], producers, sources);
      for (const size_t source : sources) {
        if (states[source] == State::kNew) stack.push_back(source);
      }
      continue;
    }
    if (states[i] == State::kOpen) sorted.push_back(&graph.nodes[i]);
    states[i] = State::kDone;
    stack.pop_back();
  }
  return sorted;
}

}  // namespace tensorlane::onnx
