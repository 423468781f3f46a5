#include "runtime/placement.h"

#include <utility>

#include "base/text.h"

namespace tensorlane {
namespace {

// Plans the segments that leave out the refused nodes. It changes nothing but `obstacles` unless each has a plan.
bool try_placing(const Graph& graph, const Device& device, const std::vector<bool>& refused, Placement& placement,
                 std::vector<DevicePlan>& plans) {
  std::vector<Placement::Entry> entries;
  std::vector<DevicePlan> found;
  for (Part& part : partition(graph, refused)) {
    if (part.is_segment) {
      found.push_back(device.plan(part.graph));
      for (const std::string& obstacle : found.back().obstacles) placement.obstacles.push_back(obstacle);
      if (!found.back().obstacles.empty()) return false;
    }
    entries.push_back({std::move(part)});
  }
  if (!found.empty()) placement.entries = std::move(entries);
  plans = std::move(found);
  return true;
}

}  // namespace

Placement place(const Graph& graph, const Device& device, std::vector<DevicePlan>& plans) {
  Placement placement;
  if (const std::string_view excess = device.excess_of(graph); !excess.empty()) {
    placement.obstacles.push_back(text(graph.nodes.front().label, " and those after it: ", excess));
    return placement;
  }
  std::vector<bool> refused(graph.nodes.size());
  if (try_placing(graph, device, refused, placement, plans)) return placement;

  // A node that can be a graph by itself can also be at either end of a segment.
  placement.obstacles.clear();
  const Node* listed = nullptr;
  for (size_t i = 0; i < refused.size(); ++i) {
    const Node& node = graph.nodes[i];
    const DevicePlan alone = device.plan(isolate(node));
    refused[i] = !alone.obstacles.empty();
    if (!refused[i] || (listed != nullptr && listed->label == node.label)) continue;
    placement.obstacles.push_back(alone.obstacles.front());
    listed = &node;
  }
  try_placing(graph, device, refused, placement, plans);
  return placement;
}

}  // namespace tensorlane
