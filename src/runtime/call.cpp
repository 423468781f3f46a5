#include "runtime/call.h"

#include "base/budget.h"
#include "base/error.h"
#include "base/limits.h"
#include "runtime/inlining.h"
#include "runtime/interpreter.h"

namespace tensorlane {
namespace {

// Thrown through the calls that are in progress, each of which keeps its place.
struct Paused {};

constexpr double kStepsPerCall = 128;
constexpr double kStepsPerSlot = 16;
constexpr double kStepsPerNode = 8;

}  // namespace

Call::Call(Model& model, size_t function, const std::vector<Tensor>& arguments, Variables& variables,
           StringTable& strings, Call* caller)
    : model_(model),
      function_(function),
      depth_(caller != nullptr ? caller->depth_ + 1 : 0),
      root_(caller != nullptr ? caller->root_ : *this),
      body_(find_function(model.program(), function, depth_)),
      frame_{std::vector(body_.constants.size(), Cell::unassigned()), variables},
      strings_(strings) {
  charge_work(kStepsPerCall + kStepsPerSlot * static_cast<double>(frame_.slots.size()));
  if (arguments.size() != body_.inputs.size())
    invalid("expected ", body_.inputs.size(), " tensors, found ", arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) frame_.slots[body_.inputs[i]] = {arguments[i]};
}

Stage* Call::stage() {
  if (!stage_) stage_ = model_.stage(function_, position_, frame_);
  return stage_.get();
}

std::vector<Tensor> Call::stage_inputs() {
  if (stage() == nullptr) fail(ErrorCode::kBackendFailed, "A stage was run without its data");
  charge_compiled_work(stage_->work);
  charge_work(kStepsPerNode * static_cast<double>(stage_->graph.nodes.size() + stage_->guards.size()));
  std::vector<Tensor> inputs;
  for (const Location source : stage_->sources) inputs.push_back(frame_[source].tensor);
  return inputs;
}

void Call::complete_stage(const std::vector<Tensor>& outputs) {
  const std::shared_ptr<Stage> stage = std::move(stage_);
  for (size_t i = 0; i < outputs.size(); ++i) frame_[stage->targets[i]] = {outputs[i]};
  for (const auto& [slot, constant] : stage->folded) frame_.slots[slot] = {{constant.type, {}}, constant.data};
  position_ = stage->end;
  work_ += stage->work;
  is_interpreting_ = stage->interprets;
  finish_instruction();
}

void Call::finish_instruction() {
  if (!is_interpreting_) return;
  interpret(model_.importer(), function_, position_, frame_, *this, model_.is_exact());
  is_interpreting_ = false;
  ++position_;
}

bool Call::advance(const std::vector<Tensor>& outputs, double steps) {
  pause_at_ = work_charged() + steps;
  try {
    if (is_interpreting_) {
      finish_instruction();
    } else {
      complete_stage(outputs);
    }
  } catch (const Paused&) {
    // The instruction is still being interpreted.
    pause_at_ = HUGE_VAL;
    return false;
  }
  pause_at_ = HUGE_VAL;
  return true;
}

void Call::run() {
  finish_instruction();
  while (!is_done()) {
    const std::vector<Tensor> inputs = stage_inputs();
    complete_stage(model_.compile(*stage_).run(inputs));
  }
}

std::vector<Tensor> Call::call(size_t function, const std::vector<Tensor>& arguments) {
  if (!nested_) {
    if (++root_.call_count_ > kMaxCalls)
      fail(ErrorCode::kLimitExceeded, "the run is over the limit of ", kMaxCalls / 2,
           " iterations. Its loop may be endless");
    nested_ = std::make_unique<Call>(model_, function, arguments, frame_.variables, strings_, this);
    // Only a new call pauses, so that each resumption gets further.
    if (work_charged() > root_.pause_at_) throw Paused();
  }
  nested_->run();
  const std::unique_ptr<Call> done = std::move(nested_);
  work_ += done->work_;
  return done->results();
}

std::vector<Tensor> Call::loop(size_t condition, size_t body, const std::vector<Tensor>& carried) {
  Loop& state = loop_ ? *loop_ : loop_.emplace(Loop{carried});
  for (;; state.is_in_body = false) {
    if (!state.is_in_body) {
      const std::vector<Tensor> verdict = call(condition, state.carried);
      if (verdict.size() != 1) invalid("the condition has ", verdict.size(), " results");
      if (!read_condition(verdict[0])) break;
      state.is_in_body = true;
    }
    state.carried = call(body, state.carried);
  }
  std::vector<Tensor> results = std::move(state.carried);
  loop_.reset();
  return results;
}

std::vector<Tensor> Call::results() {
  std::vector<Tensor> tensors;
  for (const Slot slot : body_.outputs) {
    const ConstantTensor& constant = body_.constants[slot];
    tensors.push_back(constant ? constant.tensor() : frame_.read({slot}).data());
  }
  return tensors;
}

}  // namespace tensorlane
