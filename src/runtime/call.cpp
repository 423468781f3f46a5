#include "runtime/call.h"

#include "base/error.h"
#include "base/limits.h"

namespace tensorlane {
namespace {

const Function& find_function(const Model& model, size_t function) {
  if (function >= model.program().functions.size()) invalid("there is no subgraph ", function);
  return model.program().functions[function];
}

}  // namespace

Call::Call(Model& model, size_t function, const std::vector<Tensor>& arguments, Cells& variables, StringTable& strings,
           int depth)
    : model_(model),
      function_(function),
      body_(find_function(model, function)),
      frame_{Cells(body_.constants.size(), Cell::unassigned()), variables},
      strings_(strings),
      depth_(depth) {
  if (depth > kMaxCallDepth) fail(ErrorCode::kLimitExceeded, "subgraphs nest more than ", kMaxCallDepth, " deep");
  write(body_.inputs, arguments);
}

bool Call::is_single_stage() {
  return position_ == 0 && !is_done() && stage() != nullptr && stage_->end == body_.instructions.size();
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
  if (stage->step) interpret(stage->step);
}

void Call::interpret(const HostStep& step) {
  const Instruction& instruction = body_.instructions[position_];
  try {
    write(instruction.writes, step(*this, read(instruction.reads)));
  } catch (Error& error) {
    error.locate(model_.importer().label(function_, position_));
    throw;
  }
  ++position_;
}

void Call::run() {
  while (!is_done()) {
    if (stage() == nullptr) fail(ErrorCode::kBackendFailed, "A stage was run without its data");
    complete_stage(model_.compile(*stage_).run(stage_inputs()));
  }
}

std::vector<Tensor> Call::call(size_t function, const std::vector<Tensor>& arguments) {
  Call nested(model_, function, arguments, frame_.variables, strings_, depth_ + 1);
  nested.run();
  return nested.results();
}

std::vector<Tensor> Call::read(const std::vector<Slot>& slots) const {
  std::vector<Tensor> tensors;
  for (const Slot slot : slots) {
    const ConstantTensor& constant = body_.constants[slot];
    if (!constant && !frame_.slots[slot].assigned) invalid("tensor ", slot, " is read before it has a value");
    tensors.push_back(constant ? constant.tensor() : frame_.slots[slot].data());
  }
  return tensors;
}

void Call::write(const std::vector<Slot>& slots, const std::vector<Tensor>& tensors) {
  if (slots.size() != tensors.size()) invalid("expected ", slots.size(), " tensors, found ", tensors.size());
  for (size_t i = 0; i < slots.size(); ++i) frame_.slots[slots[i]] = {tensors[i]};
}

}  // namespace tensorlane
