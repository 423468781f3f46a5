#include "backends/webgpu/planner/plan.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "backends/webgpu/planner/fusion.h"
#include "backends/webgpu/planner/kernels/kernels.h"
#include "backends/webgpu/planner/legalize.h"
#include "base/arena.h"
#include "base/error.h"
#include "passes/rewrite.h"

namespace tensorlane::webgpu {
namespace {

// A binding starts at a multiple of 256 bytes. `plan_arena` aligns more finely, so it counts in larger units.
constexpr int64_t kAlignment = 256;
constexpr int64_t kUnit = kAlignment / Bytes::kAlignment;
constexpr int64_t kWord = 4;

// Shaders read whole vectors.
int64_t padded(int64_t bytes) { return divide_up(bytes, 16) * 16; }

// An output must be in the arena, so one that is fixed is copied there.
Graph with_copied_outputs(const Stage& stage) {
  const Schedule schedule(stage);
  Builder b;
  Values inputs;
  for (const Value input : stage.graph.inputs) inputs.push_back(b.input(input.type()));
  Values outputs = replay(b, stage.graph, inputs, copy_node);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (schedule.is_fixed(stage.graph.outputs[i]))
      outputs[i] = b.emit(Broadcast{}, {outputs[i]}, {outputs[i].type()})[0];
  }
  return std::move(b).finish(std::move(outputs));
}

class Planner {
 public:
  Planner(const Stage& stage, const Adapter& adapter)
      : stage_(stage), adapter_(adapter), schedule_(fuse(stage, adapter)), is_needed_(stage.graph.values.size()) {
    for (size_t i = 0; i < stage.weights.size(); ++i)
      stored_[stage.graph.inputs[stage.run_inputs() + i].id()] = &stage.weights[i];
  }

  Json run() {
    write_shaders();
    const Json arenas = lay_out();
    Json plan = Json::object({{"arenas", arenas}});
    Json sources = Json::array();
    Json dispatches = Json::array();
    std::map<std::string, size_t> known;
    for (const Shader& shader : shaders_) {
      const auto [entry, is_new] = known.try_emplace(shader.source(), known.size());
      if (is_new) sources.push(entry->first);
      Json bindings = Json::array();
      for (const Shader::Binding& binding : shader.bindings())
        bindings.push(binding.is_weight ? weight_of(binding.value) : range_of(binding.value));
      dispatches.push(Json::object({{"shader", entry->second},
                                    {"grid", shader.grid()},
                                    {"bindings", bindings},
                                    {"parameters", shader.parameters()}}));
    }
    Json checks = Json::array();
    for (const auto& [before, after] : checks_) checks.push(Json::array({before, after ? Json(*after) : Json()}));
    const Graph& graph = stage_.graph;
    plan.set("shaders", sources);
    plan.set("dispatches", dispatches);
    plan.set("weights", weights_);
    plan.set("inputs", ports(std::span(graph.inputs).first(stage_.run_inputs())));
    plan.set("outputs", ports(graph.outputs));
    plan.set("checks", checks);
    if (!checks_.empty()) plan.set("status", range_of({}));
    return plan;
  }

 private:
  struct Slot {
    int64_t bytes;
    Block block;
    size_t arena = 0;
  };

  // The status has no value, and so takes the id after the last.
  size_t id_of(Value value) const { return value ? value.id() : is_needed_.size(); }

  // A kernel stores only what a later one loads, so the last is written first.
  void write_shaders() {
    for (const Value output : stage_.graph.outputs) is_needed_[schedule_.storage_of(output).id()] = true;
    for (const Node& node : stage_.graph.nodes) {
      if (schedule_.can_fail(node)) is_needed_[node.output().id()] = true;
    }
    for (size_t kernel = schedule_.kernels.size(); kernel-- > 0;) {
      const auto& members = schedule_.kernels[kernel].members;
      if (std::ranges::none_of(members, [&](const Node* node) -> bool { return is_needed_[node->output().id()]; }))
        continue;
      Shader& shader = shaders_.emplace_front(adapter_);
      Elements elements(shader, schedule_, static_cast<int>(kernel), is_needed_, checks_);
      located(members[0]->label, [&] {
        write_kernel(elements);
        check_bindings(shader);
      });
      for (const auto& [value, index] : elements.loads()) is_needed_[value.id()] = true;
    }
  }

  void check_bindings(const Shader& shader) const {
    if (std::ssize(shader.bindings()) > adapter_.max_storage_buffers)
      unsupported("it needs more storage buffers than the GPU has");
    const int64_t most = std::min(adapter_.max_binding_bytes, adapter_.max_buffer_bytes / kAlignment * kAlignment);
    for (const auto& [value, element, is_weight] : shader.bindings()) {
      if (value && padded(bytes_of(value, is_weight)) > most)
        unsupported("its ", value.type(), " is over the GPU's limit of ", most, " bytes for a binding");
    }
  }

  static int64_t bytes_of(Value value, bool is_weight = false) {
    return divide_up(value.count() * stored_bits(value.dtype(), is_weight), 8);
  }

  void note_use(Value value, size_t step) {
    const int64_t bytes = value ? bytes_of(value) : kWord * kWordsPerCheck * std::ssize(checks_);
    const auto units = static_cast<size_t>(divide_up(bytes, kAlignment) * kAlignment / kUnit);
    slots_.try_emplace(id_of(value), Slot{bytes, {units, step, step}}).first->second.block.last = step;
  }

  // What does not fit below the limit of one buffer goes into another.
  Json lay_out() {
    for (size_t i = 0; i < stage_.run_inputs(); ++i) {
      if (is_needed_[stage_.graph.inputs[i].id()]) note_use(stage_.graph.inputs[i], 0);
    }
    if (!checks_.empty()) note_use({}, 0);
    for (size_t step = 0; step < shaders_.size(); ++step) {
      for (const Shader::Binding& binding : shaders_[step].bindings()) {
        if (!binding.is_weight) note_use(binding.value, step);
      }
    }
    for (const Value output : stage_.graph.outputs) {
      if (output.count() > 0) note_use(schedule_.storage_of(output), shaders_.size());
    }
    if (!checks_.empty()) note_use({}, shaders_.size());

    std::vector<Slot*> left;
    for (auto& [id, slot] : slots_) left.push_back(&slot);
    Ints sizes;
    while (!left.empty()) {
      std::vector<Block> blocks;
      for (const Slot* slot : left) blocks.push_back(slot->block);
      plan_arena(blocks);
      int64_t size = 0;
      for (size_t i = 0; i < left.size(); ++i) *left[i] = {left[i]->bytes, blocks[i], sizes.size()};
      std::erase_if(left, [&](const Slot* slot) {
        const int64_t end = kUnit * (static_cast<int64_t>(slot->block.offset) + static_cast<int64_t>(slot->block.size));
        if (end <= adapter_.max_buffer_bytes) size = std::max(size, end);
        return end <= adapter_.max_buffer_bytes;
      });
      if (size == 0)
        unsupported("a tensor is over the GPU's limit of ", adapter_.max_buffer_bytes, " bytes for a buffer");
      sizes.push_back(size);
    }
    return sizes;
  }

  Json range_of(Value value) const {
    const Slot& slot = slots_.at(id_of(value));
    return Json::object(
        {{"arena", slot.arena}, {"offset", kUnit * static_cast<int64_t>(slot.block.offset)}, {"size", slot.bytes}});
  }

  // A port has no range if it is empty, or if nothing reads it.
  Json ports(std::span<const Value> values) const {
    Json list = Json::array();
    for (const Value value : values) {
      const Value stored = schedule_.storage_of(value);
      list.push(slots_.contains(stored.id()) ? range_of(stored) : Json());
    }
    return list;
  }

  // Gives its index among the plan's weights.
  Json weight_of(Value value) {
    const auto stored = stored_.find(value.id());
    const bool has_nibbles = stored_bits(value.dtype(), true) == 4;
    std::string key = has_nibbles ? "4" : "";
    for (const char byte : stored != stored_.end() ? stored->second->identity : value.operand().data->identity())
      key += text(" ", static_cast<uint8_t>(byte));
    const auto [entry, is_new] = weight_keys_.try_emplace(key, weight_keys_.size());
    if (!is_new) return entry->second;
    Json weight = Json::object({{"key", key}, {"size", bytes_of(value, true)}, {"hasNibbles", has_nibbles}});
    if (stored != stored_.end()) {
      weight.set("source", stored->second->index);
    } else {
      const Bytes table = value.operand().tensor().bytes;
      weight.set("source", std::vector(table.as<uint32_t>().begin(), table.as<uint32_t>().end()));
    }
    weights_.push(weight);
    return entry->second;
  }

  const Stage& stage_;
  const Adapter& adapter_;
  Schedule schedule_;
  std::deque<Shader> shaders_;
  std::vector<Check> checks_;
  Json weights_ = Json::array();
  std::map<std::string, size_t> weight_keys_;
  // These three are by a value's id.
  std::vector<bool> is_needed_;
  std::map<size_t, const Weight*> stored_;
  std::map<size_t, Slot> slots_;
};

}  // namespace

Json make_plan(std::string_view transcript, const Adapter& adapter) {
  Stage stage = read_stage(transcript);
  stage.graph = legalize(stage.graph, adapter);
  stage.graph = with_copied_outputs(stage);
  return Planner(stage, adapter).run();
}

}  // namespace tensorlane::webgpu
