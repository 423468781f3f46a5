// Turns a graph into a flat list of MLGraphBuilder calls, which js/devices/webnn/ replays.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "graph/builder.h"

namespace tensorlane::webnn {

// A context's `opSupportLimits()`.
class Limits {
 public:
  virtual ~Limits() = default;
  // `operand` is empty for the entries "input", "constant" and "output".
  virtual bool accepts(std::string_view method, std::string_view operand, std::string_view data_type,
                       size_t rank) const = 0;

  bool prefers_channels_first = false;
};

struct Plan {
  // As `Plan` in js/devices/webnn/plan.ts. It is complete only if there are no obstacles.
  Json calls;
  // The data that the calls refer to by index.
  std::vector<std::shared_ptr<const Constant>> constants;
  // One line for each operator of the model that this context cannot run.
  std::vector<std::string> obstacles;
};

// With an evaluator, weights that must be rearranged are so already in the plan.
Plan make_plan(const Graph& graph, const Limits& limits, Evaluator evaluator = nullptr);

}  // namespace tensorlane::webnn
