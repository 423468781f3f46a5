#include "runtime/session.h"

#include <utility>

#include "base/error.h"
#include "base/limits.h"

namespace tensorlane {

Session::Session(std::shared_ptr<Model> model)
    : model_(std::move(model)),
      variables_(model_->variables()),
      strings_(&model_->program().strings),
      pending_variables_(variables_),
      earlier_variables_(variables_) {
  reset();
}

void Session::reset() {
  call_.reset();
  const Program& program = model_->program();
  StringTable strings(&program.strings);
  Variables variables(model_->variables());
  for (const size_t function : program.initializers) Call(*model_, function, {}, variables, strings).run();
  variables_ = std::move(variables);
  strings_ = std::move(strings);
  kept_strings_ = strings_.size();
}

Call& Session::begin(const Signature& signature, const std::vector<Tensor>& inputs) {
  std::vector<Tensor> arguments(model_->program().functions[signature.function].inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) arguments[signature.inputs[i].position] = inputs[i];
  signature_ = &signature;
  pending_variables_ = variables_;
  return call_.emplace(*model_, signature.function, arguments, pending_variables_, strings_);
}

Call& Session::begin_dry_run(const Signature& signature) {
  std::vector<Tensor> inputs;
  for (const Port& port : signature.inputs) inputs.push_back({port.type, {}});
  return begin(signature, inputs);
}

Call& Session::call() {
  if (!call_) fail(ErrorCode::kBackendFailed, "No run is in progress");
  return *call_;
}

std::vector<Tensor> Session::outputs() {
  const std::vector<Tensor> results = call().results();
  std::vector<Tensor> outputs;
  uint64_t bytes = 0;
  uint64_t strings = 0;
  for (const Port& port : signature_->outputs) {
    const Tensor& output = outputs.emplace_back(results[port.position]);
    if (output.dtype() != port.type.dtype()) {
      invalid("the output ", quote(port.name), " is declared as ", port.type.dtype(), ", but is ", output.type);
    }
    bytes += output.type.byte_size();
    strings += output.dtype() == DType::kString ? output.count() : 0;
  }
  if (bytes > kMaxOutputBytes || strings > kMaxOutputStrings)
    fail(ErrorCode::kLimitExceeded, "The outputs are over the limit of 4 GiB, or of ", kMaxOutputStrings, " strings");
  return outputs;
}

std::vector<Tensor> Session::commit() {
  std::vector<Tensor> results = outputs();
  for (size_t i = 0; i < variables_.size(); ++i) {
    const Tensor& value = pending_variables_[i].tensor;
    if (value.dtype() == DType::kString && value.bytes.data() != variables_[i].tensor.bytes.data()) {
      kept_strings_ = strings_.size();
    }
  }
  earlier_variables_ = std::exchange(variables_, pending_variables_);
  return results;
}

void Session::end() {
  call_.reset();
  pending_variables_ = Variables(model_->variables());
  strings_.shrink_to(kept_strings_);
}

std::optional<std::vector<TensorType>> Session::infer_outputs(const Signature& signature) {
  for (Call& run = begin_dry_run(signature); !run.is_done();) {
    const Stage* stage = run.stage();
    if (stage == nullptr || stage->interprets) return std::nullopt;
    std::vector<Tensor> placeholders;
    for (const Value output : stage->graph.outputs) placeholders.push_back({output.type(), {}});
    run.complete_stage(placeholders);
  }
  std::vector<TensorType> types;
  for (const Tensor& output : outputs()) types.push_back(output.type);
  return types;
}

}  // namespace tensorlane
