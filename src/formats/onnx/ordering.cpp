#include "formats/onnx/ordering.h"

#include <map>

#include "base/budget.h"

namespace tensorlane::onnx {
namespace {

constexpr double kStepsPerName = 64;

using Producers = std::map<std::string_view, size_t>;

Producers producers_in(const proto::Graph& graph) {
  Producers producers;
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    for (const std::string_view name : graph.nodes[i].outputs) {
      charge_work(kStepsPerName + static_cast<double>(name.size()));
      producers[name] = i;
    }
  }
  return producers;
}

// Lists what a node reads, itself or in its subgraphs. A name that a subgraph defines hides the same name outside it.
proto::Names names_read_by(const proto::Node& node) {
  proto::Names names = node.inputs;
  for (const proto::Attribute& attribute : node.attributes) {
    if (!attribute.graph) continue;
    Producers own = producers_in(*attribute.graph);
    for (const proto::ValueInfo& input : attribute.graph->inputs) own[input.name];
    for (const proto::Tensor& initializer : attribute.graph->initializers) own[initializer.name];
    const auto note = [&](std::string_view name) {
      charge_work(kStepsPerName + static_cast<double>(name.size()));
      if (!own.contains(name)) names.push_back(name);
    };
    for (const proto::Node& inner : attribute.graph->nodes) {
      for (const std::string_view name : names_read_by(inner)) note(name);
    }
    for (const proto::ValueInfo& output : attribute.graph->outputs) note(output.name);
  }
  return names;
}

}  // namespace

// A circle is cut where it closes. If the circle is real, the converter then finds a name that has no value.
std::vector<const proto::Node*> sorted_nodes(const proto::Graph& graph) {
  enum class State : uint8_t { kNew, kOpen, kDone };
  const Producers producers = producers_in(graph);
  std::vector<size_t> stack;
  for (size_t i = graph.nodes.size(); i-- > 0;) stack.push_back(i);
  std::vector<State> states(graph.nodes.size());
  std::vector<const proto::Node*> sorted;
  while (!stack.empty()) {
    const size_t i = stack.back();
    if (states[i] == State::kNew) {
      states[i] = State::kOpen;
      for (const std::string_view name : names_read_by(graph.nodes[i])) {
        charge_work(kStepsPerName + static_cast<double>(name.size()));
        const auto source = producers.find(name);
        if (source != producers.end() && !name.empty() && states[source->second] == State::kNew)
          stack.push_back(source->second);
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
