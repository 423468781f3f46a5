#include "backends/webnn/placement.h"

#include "backends/webnn/budget.h"
#include "base/text.h"

namespace tensorlane::webnn {

Placement place(const Graph& graph, const Limits& limits, Evaluator evaluator) {
  if (const std::string_view excess = excess_of(graph); !excess.empty()) {
    Placement nothing;
    nothing.plan.obstacles.push_back(text(graph.nodes.front().label, " and those after it: ", excess));
    return nothing;
  }
  std::vector<bool> refused(graph.nodes.size());
  Placement placement{partition(graph, refused), {}};
  if (graph.nodes.empty()) return placement;
  placement.plan = make_plan(placement.parts.segment, limits, evaluator);
  if (placement.plan.obstacles.empty()) return placement;

  // A node that can be a graph by itself can also be at either end of a segment.
  std::vector<std::string> obstacles;
  const Node* listed = nullptr;
  for (size_t i = 0; i < refused.size(); ++i) {
    const Node& node = graph.nodes[i];
    const Plan alone = make_plan(isolate(node), limits, evaluator);
    refused[i] = !alone.obstacles.empty();
    if (!refused[i] || (listed != nullptr && listed->label == node.label)) continue;
    obstacles.push_back(alone.obstacles.front());
    listed = &node;
  }
  placement.parts = partition(graph, refused);
  if (!placement.parts.segment.nodes.empty()) {
    placement.plan = make_plan(placement.parts.segment, limits, evaluator);
    obstacles.insert(obstacles.end(), placement.plan.obstacles.begin(), placement.plan.obstacles.end());
    if (!placement.plan.obstacles.empty()) placement.parts = partition(graph, std::vector(refused.size(), true));
  }
  placement.plan.obstacles = std::move(obstacles);
  return placement;
}

}  // namespace tensorlane::webnn
