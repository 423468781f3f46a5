#include "backends/cpu/memory_plan.h"

#include <algorithm>

namespace tensorlane::cpu {
namespace {

constexpr size_t kForever = SIZE_MAX;

Values reshape_owners(const Graph& graph) {
  Values owners;
  for (const ValueData& value : graph.values) owners.emplace_back(&value);
  for (const Node& node : graph.nodes) {
    if (node.as<Reshape>() != nullptr) owners[node.output().id()] = owners[node.inputs[0].id()];
  }
  return owners;
}

// Follows each input through the updates of it, and of their results.
void find_updates(const Graph& graph, std::span<const Step> steps, std::span<const std::optional<size_t>> last_read,
                  MemoryPlan& plan) {
  for (size_t input = 0; input < graph.inputs.size(); ++input) {
    for (Value value = graph.inputs[input];;) {
      const size_t step = last_read[value.id()].value_or(kForever);
      if (step == kForever || steps[step].node->as<UpdateSlice>() == nullptr) break;
      const Node& node = *steps[step].node;
      const auto is_value = [&](size_t operand) { return plan.owners[node.inputs[operand].id()] == value; };
      if (is_value(1) || is_value(2)) break;
      plan.updates.push_back({step, input});
      value = node.output();
    }
  }
}

}  // namespace

MemoryPlan plan_memory(const Graph& graph, std::span<Step> steps) {
  MemoryPlan plan;
  plan.owners = reshape_owners(graph);
  const auto owner = [&](Value value) { return plan.owners[value.id()]; };
  std::vector<std::optional<size_t>> last_read(graph.values.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const Value input : steps[i].node->inputs) last_read[owner(input).id()] = i;
  }
  for (const ValueData& value : graph.values) {
    if (value.constant && last_read[value.id]) plan.constants.emplace_back(&value);
  }
  for (const Value output : graph.outputs) last_read[owner(output).id()] = kForever;
  find_updates(graph, steps, last_read, plan);

  // The first blocks are the steps' workspaces.
  auto& blocks = plan.blocks;
  for (size_t i = 0; i < steps.size(); ++i) blocks.push_back({steps[i].kernel.workspace_size, i, i});
  auto& block_of = plan.block_of;
  block_of.resize(graph.values.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    const Node& node = *steps[i].node;
    for (const Value output : node.outputs) {
      const size_t last = last_read[output.id()].value_or(i);
      if (last == kForever) {
        plan.results.push_back(output);
        continue;
      }
      // Writing over an input that dies here keeps the data in the cache.
      const auto is_reusable = [&](Value input) {
        return block_of[owner(input).id()] && last_read[owner(input).id()] == i && input.count() == output.count() &&
               size_of(input.dtype()) == size_of(output.dtype());
      };
      const auto reused =
          steps[i].kernel.works_in_place ? std::ranges::find_if(node.inputs, is_reusable) : node.inputs.end();
      if (reused == node.inputs.end()) blocks.push_back({output.type().byte_size(), i, i});
      const size_t block = reused == node.inputs.end() ? blocks.size() - 1 : block_of[owner(*reused).id()].value_or(0);
      blocks[block].last = last;
      block_of[output.id()] = block;
      plan.intermediates.push_back({output, block});
    }
  }
  plan.arena_size = plan_arena(blocks);
  for (size_t i = 0; i < steps.size(); ++i) steps[i].workspace_offset = blocks[i].offset;
  for (MemoryPlan::Placed& placed : plan.intermediates) placed.offset = blocks[placed.offset].offset;
  return plan;
}

}  // namespace tensorlane::cpu
