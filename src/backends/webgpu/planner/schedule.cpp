#include "backends/webgpu/planner/schedule.h"

#include <algorithm>

#include "graph/builder.h"

namespace tensorlane::webgpu {

Schedule::Schedule(const Stage& stage)
    : homes(stage.graph.values.size(), kGiven), producers(homes.size()), fixed(homes.size(), true) {
  for (size_t i = 0; i < stage.run_inputs(); ++i) fixed[stage.graph.inputs[i].id()] = false;
  for (const Node& node : stage.graph.nodes) {
    const size_t id = node.output().id();
    homes[id] = kInlined;
    producers[id] = &node;
    fixed[id] = std::ranges::all_of(node.inputs, [this](Value x) { return is_fixed(x); });
  }
}

// The builder has checked constant indices, divisors and exponents.
bool Schedule::can_fail(const Node& node) const {
  if (const auto* index = node.as<FlatIndex>()) return index->rule != IndexRule::kClamped && !is_fixed(node.inputs[0]);
  const auto* binary = node.as<Binary>();
  if (binary == nullptr || is_float(node.inputs[1].dtype()) || is_fixed(node.inputs[1])) return false;
  using enum BinaryOp;
  return binary->op == kDiv || binary->op == kFloorDiv || binary->op == kFloorMod || binary->op == kPow;
}

Value Schedule::storage_of(Value value) const {
  while (homes[value.id()] == kInlined && producers[value.id()]->as<Reshape>() != nullptr)
    value = producers[value.id()]->inputs[0];
  return value;
}

bool leads_kernel(const Node& node) {
  return has_weights(node.op) || node.as<Pool2d>() != nullptr || node.as<Reduce>() != nullptr ||
         node.as<Attention>() != nullptr;
}

}  // namespace tensorlane::webgpu
