#include "runtime/stage.h"

#include <array>
#include <map>
#include <utility>

#include "backends/reference/reference.h"
#include "base/error.h"
#include "base/limits.h"
#include "graph/work.h"
#include "passes/pipeline.h"
#include "runtime/callee.h"
#include "runtime/growth/unfolding.h"
#include "runtime/inlining.h"

namespace tensorlane {
namespace {

// Thrown through a lowering that asks for data which is not there yet.
struct NotKnownYet {};

class StageScope : public Scope {
 public:
  StageScope(const Importer& importer, const Function& function, Frame& frame, bool is_exact, Trace* trace)
      : function_(function), frame_(frame), builder_(make_builder(is_exact)), inlining_{importer, builder_, this} {
    inlining_.trace = trace;
    if (trace != nullptr) builder_.keep_folded();
  }

  void lower(size_t function, size_t instruction) { lower_inlined(inlining_, function, instruction, *this); }

  Builder& builder() override { return builder_; }

  Value get(Slot slot) override {
    Held& held = held_in(slot);
    const ConstantTensor& constant = function_.constants[slot];
    if (constant && !held.value) held.value = builder_.constant(constant);
    return read(held, {slot});
  }

  void set(Slot slot, Value value) override { held_in(slot) = {value, true, follows_input_}; }

  Tensor known(Slot slot) override {
    const Value value = get(slot);
    if (value.is_constant()) return inlining_.known(value);
    Cell& cell = frame_.slots[slot];
    cell.settle();
    if (held_in(slot).stored || !cell.tensor) throw NotKnownYet();
    stage_->guards.push_back({{slot}, cell});
    follows_input_ = true;
    held_in(slot) = {builder_.constant(cell.tensor), false, true};
    return inlining_.known(held_in(slot).value);
  }

  Value load(size_t variable) override { return read(variables_[variable], {variable, true}); }

  void store(size_t variable, Value value) override {
    static_cast<void>(frame_.variables[variable]);  // Checks the number.
    variables_[variable] = {value, true, follows_input_};
  }

  size_t variable(const std::string& name, const FirstValue& first) override {
    return frame_.variables.declare(name, first);
  }

  Host& interpret() override { throw MustInterpret(); }
  bool is_interpreted(Slot slot) override { return !held_in(slot).stored && frame_.slots[slot].interpreted; }

  Values call(size_t function, const Values& arguments) override {
    return lower_callee(inlining_, function, arguments, 1);
  }

  Values loop(size_t condition, size_t body, const Values& carried) override {
    return lower_counted_loop(inlining_, condition, body, carried, 1);
  }

  // Whether the current instruction has read a shape or a value that a run's inputs decided.
  const bool& follows_input() const { return follows_input_; }

  // Notes that an instruction starts.
  void mark() {
    count_instruction(inlining_.instructions);
    stage_->follows_input |= std::exchange(follows_input_, false);
    marked_guards_ = stage_->guards.size();
    marked_sources_ = stage_->sources.size();
  }

  // Interpreting is right for any operands, so the stage need not depend on what was read since the mark.
  void forget_reads() {
    stage_->guards.resize(marked_guards_);
    stage_->sources.resize(marked_sources_);
  }

  std::unique_ptr<Stage> finish(size_t end, bool interprets, const ReadEnds& read_ends) && {
    Trace* const trace = inlining_.trace;
    Values outputs;
    const auto hand_on = [&](Slot slot, const Held& held) {
      if (!held.stored || read_ends[slot] <= end) return;
      if (held.value.is_constant() && trace == nullptr) {
        const auto [type, data] = held.value.constant();
        const Cell cell{.tensor = {type, {}}, .constant = data, .follows_input = held.follows_input};
        stage_->folded.emplace_back(slot, cell);
      } else {
        outputs.push_back(held.value);
        stage_->targets.push_back({{slot}, held.follows_input});
      }
    };
    for (const auto& [number, page] : pages_) {
      for (size_t i = 0; i < kPageSlots; ++i) hand_on(number * kPageSlots + i, page[i]);
    }
    for (const auto& [index, variable] : variables_) {
      if (!variable.stored) continue;
      outputs.push_back(variable.value);
      stage_->targets.push_back({{index, true}, variable.follows_input});
    }
    for (const auto [index, is_variable] : stage_->sources) {
      if (!is_variable && read_ends[index] <= end) stage_->last_reads.push_back(index);
    }
    stage_->follows_input |= follows_input_;
    stage_->end = end;
    stage_->interprets = interprets;
    if (trace != nullptr) trace->forms = builder_.quantized_forms();
    Graph& graph = trace != nullptr ? trace->graph : stage_->graph;
    graph = trace != nullptr ? std::move(builder_).finish(outputs) : optimize(std::move(builder_), outputs);
    graph.inputs.resize(stage_->sources.size());
    stage_->work = work_of(stage_->graph);
    if (stage_->work > kMaxRunSteps)
      fail(ErrorCode::kLimitExceeded, "a run would be over the limit of ", static_cast<int64_t>(kMaxRunSteps),
           " steps of work");
    return std::move(stage_);
  }

 private:
  struct Held {
    Value value;
    bool stored = false;
    bool follows_input = false;
  };

  static constexpr size_t kPageSlots = 64;

  Held& held_in(Slot slot) { return pages_[slot / kPageSlots][slot % kPageSlots]; }

  // The first read takes the value from the frame.
  Value read(Held& held, Location location) {
    if (!held.value) {
      // Another signature may have to run first, so a variable that has no value can be the caller's fault.
      follows_input_ |= !frame_[location].assigned;
      const Cell& cell = frame_.read(location);
      stage_->guards.push_back({location, {{cell.tensor.type, {}}, cell.constant}});
      if (!cell.constant) stage_->sources.push_back(location);
      held.value = cell.constant ? builder_.constant(ConstantTensor{cell.tensor.type, cell.constant})
                                 : builder_.input(cell.tensor.type);
      held.follows_input = cell.follows_input;
    }
    follows_input_ |= held.follows_input;
    return held.value;
  }

  const Function& function_;
  Frame& frame_;
  std::unique_ptr<Stage> stage_ = std::make_unique<Stage>();
  Builder builder_;
  Inlining inlining_;
  // These hold little more than the stage uses, since a long function may have as many stages as instructions.
  std::map<size_t, std::array<Held, kPageSlots>> pages_;
  std::map<size_t, Held> variables_;
  bool follows_input_ = false;
  size_t marked_guards_ = 0;
  size_t marked_sources_ = 0;
};

}  // namespace

bool Guard::holds(Frame& frame) const {
  const Cell& cell = frame[location];
  return cell.assigned && cell.constant == expected.constant && cell.tensor.type == expected.tensor.type &&
         (!expected.tensor || (cell.tensor && cell.tensor.bytes.view() == expected.tensor.bytes.view()));
}

Builder make_builder(bool is_exact) {
  return Builder(is_exact ? reference::evaluate_exactly : reference::evaluate, is_exact);
}

ReadEnds find_read_ends(const Function& function) {
  ReadEnds ends(function.constants.size());
  for (size_t i = 0; i < function.instructions.size(); ++i) {
    for (const Slot slot : function.instructions[i].reads) ends[slot] = i + 1;
  }
  for (const Slot slot : function.outputs) ends[slot] = SIZE_MAX;
  return ends;
}

std::unique_ptr<Stage> lower_stage(const Importer& importer, size_t function, const ReadEnds& read_ends, size_t start,
                                   Frame& frame, size_t most, bool is_exact, Trace* trace) {
  const Function& body = importer.program().functions[function];
  StageScope scope(importer, body, frame, is_exact, trace);
  size_t end = start;
  try {
    for (; end < body.instructions.size() && end - start < most; ++end) {
      const std::string label = importer.label(function, end);
      scope.builder().set_label(label);
      scope.mark();
      blamed(scope.follows_input(), [&] { located(label, [&] { scope.lower(function, end); }); });
    }
  } catch (const NotKnownYet&) {
    if (end == start) return nullptr;
  } catch (const MustInterpret&) {
    scope.forget_reads();
    return std::move(scope).finish(end, true, read_ends);
  }
  return std::move(scope).finish(end, false, read_ends);
}

}  // namespace tensorlane
