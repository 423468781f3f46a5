#include "backends/cpu/kernel_list.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backends/cpu/fence.h"
#include "backends/cpu/steps.h"
#include "backends/cpu/xnnpack.h"
#include "base/error.h"
#include "base/heap.h"
#include "base/profile.h"

namespace tensorlane::cpu {
namespace {

// A gather copies bytes, so a table that only gathers read can stay in the file, wherever it lies. A product that
// shares the table does not have it as an operand of its step.
std::vector<int> count_aligned_reads(const Graph& graph, std::span<const Step> steps) {
  std::vector<int> reads(graph.values.size());
  for (const Step& step : steps) {
    for (const Value input : step.node->inputs) ++reads[input.id()];
    if (step.node->as<Gather>() != nullptr) --reads[step.node->inputs[0].id()];
  }
  return reads;
}

// A model whose largest tensor cannot fit fails when it is compiled, which is mostly while it loads.
void require_room(const MemoryPlan& plan) {
  size_t largest = 0;
  for (const Block& block : plan.blocks) largest = std::max(largest, block.size);
  if (!try_allocate(largest)) fail(ErrorCode::kOutOfMemory, "Cannot allocate ", largest, " bytes");
}

}  // namespace

KernelList::KernelList(Graph graph, Xnnpack& xnn) : graph_(std::move(graph)) {
  steps_ = choose_steps(graph_, xnn, stand_ins_);
  plan_ = plan_memory(graph_, steps_);
  constants_.resize(graph_.values.size());
  addresses_.resize(graph_.values.size());
  places_.resize(graph_.values.size());
  // Whatever a run allocates and keeps may come to lie high in the heap, so this is done now.
  for (Step& step : steps_) {
    const Node& node = *step.node;
    step.first_operand = operand_ids_.size();
    for (const Values* values : {&node.inputs, &node.outputs}) {
      for (const Value value : *values) operand_ids_.push_back(plan_.owners[value.id()].id());
    }
    operands_.resize(std::max(operands_.size(), operand_ids_.size() - step.first_operand));
  }
  const std::vector<int> aligned_reads = count_aligned_reads(graph_, steps_);
  for (const Value constant : plan_.constants) {
    const Constant& data = *constant.constant().data;
    const bool stays = aligned_reads[constant.id()] == 0 && data.misaligned_bytes();
    constants_[constant.id()] = stays ? data.misaligned_bytes() : xnn.weights().data_of(data);
    addresses_[constant.id()] = constants_[constant.id()].data();
  }
  for (const Value output : graph_.outputs) output_sizes_.push_back(output.type().byte_size());
  require_room(plan_);
}

bool KernelList::detach_from(const Bytes& file, size_t most_copied) {
  // The kernel that gathers from a quantized table is opaque, and holds its part of the file.
  const auto is_opaque = [](const Node& node) { return node.as<Opaque>() != nullptr; };
  if (std::ranges::any_of(graph_.outputs, &Value::is_constant) || std::ranges::any_of(graph_.nodes, is_opaque))
    return false;
  const auto is_in_file = [&](const Bytes& bytes) {
    return bytes.data() >= file.data() && bytes.data() < file.data() + file.size();
  };
  std::vector<Bytes*> read;
  uint64_t copied = 0;
  const auto add = [&](std::span<Bytes> constants) {
    for (Bytes& bytes : constants) copied += is_in_file(bytes) ? read.emplace_back(&bytes)->size() : 0;
  };
  add(constants_);
  for (const Step& step : steps_) add(step.kernel.held);
  if (copied > most_copied) return false;
  for (Bytes* bytes : read) *bytes = Bytes::copy_of(bytes->data(), bytes->size());
  for (size_t id = 0; id < constants_.size(); ++id) {
    if (constants_[id]) addresses_[id] = constants_[id].data();
  }
  for (ValueData& value : graph_.values) value.constant = nullptr;
  return true;
}

void KernelList::use_arena(std::byte* arena) {
  arena_ = Bytes::borrowed(arena, arena_size());
  for (const auto& [value, offset] : plan_.intermediates) addresses_[value.id()] = arena + offset;
}

void KernelList::run_at(std::span<std::byte* const> inputs, std::span<std::byte* const> outputs) {
  // Of the outputs that share a result, the last has it written in place. Any other output is a copy.
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Value owner = plan_.owners[graph_.outputs[i].id()];
    if (!owner.is_constant()) addresses_[owner.id()] = outputs[i];
  }
  for (size_t i = 0; i < inputs.size(); ++i) addresses_[graph_.inputs[i].id()] = inputs[i];
  run_in_arena();
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Value owner = plan_.owners[graph_.outputs[i].id()];
    const std::byte* data = owner.is_constant() ? owner.constant().data->kept_bytes().data() : addresses_[owner.id()];
    if (data != outputs[i]) std::memcpy(outputs[i], data, output_sizes_[i]);
  }
}

std::vector<Tensor> KernelList::execute(Tensors inputs, WritePermit* permit) {
  permit_ = permit;
  for (const auto [step, input] : plan_.updates)
    steps_[step].overwrites_input = permit != nullptr && permit->covers(inputs[input]);

  std::vector<Bytes> outside;
  outside.reserve(inputs.size() + plan_.updates.size() + plan_.results.size());
  const auto place = [&](Value value, Bytes bytes) {
    addresses_[value.id()] = bytes.data();
    places_[value.id()] = outside.size();
    outside.push_back(std::move(bytes));
  };
  for (size_t i = 0; i < inputs.size(); ++i) place(graph_.inputs[i], inputs[i].bytes);
  for (const Value result : plan_.results) addresses_[result.id()] = nullptr;
  for (const auto [step, input] : plan_.updates) {
    if (steps_[step].overwrites_input) place(steps_[step].node->output(), inputs[input].bytes);
  }
  for (const Value result : plan_.results) {
    if (addresses_[result.id()] == nullptr) place(result, Bytes::uninitialized(result.type().byte_size()));
  }

  // The arena is allocated last, so that it lies above the results, which may outlive it.
  if (const HeapBlock arena = try_allocate(arena_size() + Bytes::kSlack)) {
    use_arena(data_of(arena));
    run_in_arena();
  } else {
    run_in_pieces();
  }

  std::vector<Tensor> outputs;
  outputs.reserve(graph_.outputs.size());
  for (const Value output : graph_.outputs) {
    const Value owner = plan_.owners[output.id()];
    // A deferred constant is computed anew, and not taken from the cache, since a variable that gets it may overwrite
    // it.
    outputs.push_back(
        {output.type(), owner.is_constant() ? owner.constant().data->bytes() : outside[places_[owner.id()]]});
  }
  return outputs;
}

void KernelList::run_in_arena() {
  for (const Step& step : steps_) run(step, arena_, arena_.data() + step.workspace_offset);
}

// The heap may have the room, but not in one piece. So this allocates each block for just the steps that use it.
void KernelList::run_in_pieces() {
  std::vector<Bytes> held(plan_.blocks.size());
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Node& node = *steps_[i].node;
    for (const Value output : node.outputs) {
      const std::optional<size_t> block = plan_.block_of[output.id()];
      if (!block) continue;
      if (!held[*block]) held[*block] = Bytes::uninitialized(plan_.blocks[*block].size);
      addresses_[output.id()] = held[*block].data();
    }
    const Bytes workspace = Bytes::uninitialized(steps_[i].kernel.workspace_size);
    run(steps_[i], workspace, workspace.data());
    for (const Values* values : {&node.inputs, &node.outputs}) {
      for (const Value value : *values) {
        const std::optional<size_t> block = plan_.block_of[plan_.owners[value.id()].id()];
        if (block && plan_.blocks[*block].last == i) held[*block] = {};
      }
    }
  }
}

void KernelList::run(const Step& step, const Bytes& arena, std::byte* workspace) {
  const Node& node = *step.node;
  std::byte** const inputs = operands_.data();
  std::byte** const outputs = inputs + node.inputs.size();
  std::byte** const end = outputs + node.outputs.size();
  const size_t* id = operand_ids_.data() + step.first_operand;
  for (std::byte** operand = inputs; operand != end; ++operand) *operand = addresses_[*id++];
  if (step.overwrites_input) {
    const auto operand = [&](size_t i) {
      return Tensor{node.inputs[i].type(), Bytes::borrowed(inputs[i], node.inputs[i].type().byte_size())};
    };
    permit_->before_update(operand(0), node.inputs[1].shape(), operand(2));
    addresses_[node.output().id()] = outputs[0] = inputs[0];
  }
  const Fence fence(arena, step, workspace, {inputs, end});
  const Timed timed(node.label, step.kernel.kind, step.kernel.work);
  try {
    step.kernel.run({{inputs, outputs}, {outputs, end}, workspace});
  } catch (Error& error) {
    error.locate(node.label);
    throw;
  }
}

}  // namespace tensorlane::cpu
