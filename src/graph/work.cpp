#include "graph/work.h"

#include "graph/builder.h"

namespace tensorlane {

double work_of(const Node& node) {
  const auto count = [](Value value) { return static_cast<double>(value.count()); };
  const Value y = node.output();
  if (node.as<Reshape>() != nullptr) return 0;
  if (const auto* scan = node.as<Scan>()) return static_cast<double>(y.dim(0)) * work_of(*scan->body);
  if (node.as<MatMul>() != nullptr) return count(y) * static_cast<double>(node.inputs[0].dim(-1));
  if (node.as<Conv2d>() != nullptr) return count(y) / static_cast<double>(y.dim(3)) * count(node.inputs[1]);
  if (node.as<ConvTranspose2d>() != nullptr)
    return count(node.inputs[0]) * count(node.inputs[1]) /
           static_cast<double>(std::max<int64_t>(node.inputs[0].dim(3), 1));
  const bool picks = node.as<Gather>() != nullptr || node.as<Slice>() != nullptr;
  return picks || node.inputs.empty() ? count(y) : std::max(count(y), count(node.inputs[0]));
}

double work_of(const Graph& graph) {
  double work = 0;
  for (const Node& node : graph.nodes) work += work_of(node);
  return work;
}

}  // namespace tensorlane
