#include "runtime/call.h"

#include "base/error.h"
#include "base/limits.h"
#include "runtime/inlining.h"
#include "runtime/interpreter.h"

namespace tensorlane {
Call::Call(Model& model, size_t function, const std::vector<Tensor>& arguments, Variables& variables,
           StringTable& strings, Call* caller)
    : model_(model),
      function_(function),
      depth_(caller != nullptr ? caller->depth_ + 1 : 0),
      root_(caller != nullptr ? caller->root_ : *this),
      body_(find_function(model.program(), function, depth_)),
      frame_{std::vector(body_.constants.size(), Cell::unassigned()), variables},
      strings_(strings) {
  if (arguments.size() != body_.inputs.size())
    invalid("expected ", body_.inputs.size(), " tensors, found ", arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) frame_.slots[body_.inputs[i]] = {arguments[i]};
}

Stage* Call::stage() {
  if (!stage_) stage_ = model_.stage(function_, position_, frame_);
  return stage_.get();
}

std::vector<Tensor> Call::stage_inputs() {
  std::vector<Tensor> inputs;
  for (const Location source : stage()->sources) inputs.push_back(frame_[source].tensor);
  return inputs;
}

void Call::complete_stage(const std::vector<Tensor>& outputs) {
  const std::shared_ptr<Stage> stage = std::move(stage_);
  for (size_t i = 0; i < outputs.size(); ++i) frame_[stage->targets[i]] = {outputs[i]};
  for (const auto& [slot, constant] : stage->folded) frame_.slots[slot] = {{constant.type, {}}, constant.data};
  position_ = stage->end;
  work_ += stage->work;
  if (stage->interprets) interpret(model_.importer(), function_, position_++, frame_, *this, model_.is_exact());
}

void Call::run() {
  while (!is_done()) {
    if (stage() == nullptr) fail(ErrorCode::kBackendFailed, "A stage was run without its data");
    complete_stage(model_.compile(*stage_).run(stage_inputs()));
  }
}

std::vector<Tensor> Call::call(size_t function, const std::vector<Tensor>& arguments) {
  if (++root_.call_count_ > kMaxCalls)
    fail(ErrorCode::kLimitExceeded, "the run is over the limit of ", kMaxCalls / 2,
         " iterations. Its loop may be endless");
  Call nested(model_, function, arguments, frame_.variables, strings_, this);
  nested.run();
  work_ += nested.work_;
  return nested.results();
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
