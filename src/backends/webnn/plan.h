// Turns a graph into a flat list of MLGraphBuilder calls, which js/devices/webnn/ replays.
#pragma once

#include <cmath>
#include <string_view>

#include "backends/device.h"

namespace tensorlane::webnn {

// A context's `opSupportLimits()`.
class Limits {
 public:
  virtual ~Limits() = default;
  // `operand` is empty for the entries "input", "constant" and "output".
  virtual bool accepts(std::string_view method, std::string_view operand, std::string_view data_type,
                       size_t rank) const = 0;

  bool prefers_channels_first = false;
  double max_tensor_bytes = HUGE_VAL;
};

// The commands are a `Plan` of js/devices/webnn/plan.ts. With an evaluator, the plan's weights have already been
// rearranged where they need to be.
DevicePlan make_plan(const Graph& graph, const Limits& limits, Evaluator evaluator = nullptr);

}  // namespace tensorlane::webnn
