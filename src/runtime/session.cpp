#include "runtime/session.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "base/error.h"
#include "base/limits.h"

namespace tensorlane {

Session::Session(std::shared_ptr<Model> model)
    : model_(std::move(model)),
      variables_(model_->variables()),
      strings_(&model_->program().strings),
      pending_variables_(variables_),
      log_(variables_) {
  reset();
}

void Session::reset() {
  run_.reset();
  const Program& program = model_->program();
  StringTable strings(&program.strings);
  Variables variables(model_->variables());
  for (const size_t function : program.initializers)
    blamed(false, [&] { Run(*model_, function, {}, variables, strings).step(); });
  log_.clear();
  earlier_variables_.reset();
  variables_ = std::move(variables);
  strings_ = std::move(strings);
  kept_strings_ = strings_.size();
}

Run& Session::begin(const Signature& signature, const std::vector<Tensor>& inputs, bool is_dry) {
  std::vector<Cell> cells;
  for (const Tensor& input : inputs) cells.push_back({input});
  return begin_with_rows(signature, std::move(cells), is_dry);
}

Run& Session::begin_with_rows(const Signature& signature, std::vector<Cell> inputs, bool is_dry) {
  std::vector<Cell> arguments(model_->program().functions[signature.function].inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Port& port = signature.inputs[i];
    Cell& argument = arguments[port.position] = std::move(inputs[i]);
    argument.follows_input = port.is_dynamic();
  }
  signature_ = &signature;
  argument_types_.clear();
  if (std::ranges::any_of(arguments, &Cell::follows_input)) {
    for (const Cell& argument : arguments)
      argument_types_.push_back({.tensor = {argument.tensor.type, {}}, .follows_input = argument.follows_input});
  }
  run_.reset();
  if (earlier_variables_) log_.clear();
  earlier_variables_.reset();
  log_.roll_back();
  pending_variables_ = variables_;
  return run_.emplace(*model_, signature.function, arguments, pending_variables_, strings_, &log_, is_dry);
}

Run& Session::begin_dry_run(const Signature& signature) {
  std::vector<Tensor> inputs;
  for (const Port& port : signature.inputs) inputs.push_back({port.type, {}});
  return begin(signature, inputs, true);
}

Run& Session::run() {
  if (!run_) fail(ErrorCode::kBackendFailed, "No run is in progress");
  return *run_;
}

Step Session::step(const Stops& stops) {
  try {
    return run().step(stops);
  } catch (SizeConflict& conflict) {
    if (conflict.code() == ErrorCode::kInvalidInput && recurs_with_other_sizes(conflict)) conflict.blame(false);
    throw;
  }
}

// A tensor with one free size has others that the file fixes. A dry run with every free size changed tells them apart.
bool Session::recurs_with_other_sizes(const SizeConflict& conflict) {
  if (argument_types_.empty()) return false;
  std::vector<Cell> arguments = argument_types_;
  for (const Port& port : signature_->inputs) {
    const Shape pattern = port.pattern.value_or(Shape());
    Shape& shape = arguments[port.position].tensor.type.shape;
    if (pattern.size() != shape.size()) return false;
    for (size_t axis = 0; axis < pattern.size(); ++axis) {
      // Strides divide the sizes of an image or a sequence, so those change by enough to show after that. A batch need
      // not.
      if (pattern[axis] < 0) shape[axis] += axis == 0 && shape.size() > 1 ? 1 : shape[axis] + 256;
    }
  }
  try {
    Variables variables = variables_;
    Run(*model_, signature_->function, arguments, variables, strings_, nullptr, true).step();
  } catch (const SizeConflict& other) {
    return other.sizes == conflict.sizes;
  } catch (const std::exception&) {
    return false;
  }
  return false;
}

std::vector<Cell> Session::outputs() {
  const std::vector<Cell> results = run().results();
  std::vector<Cell> outputs;
  uint64_t bytes = 0;
  uint64_t strings = 0;
  for (const Port& port : signature_->outputs) {
    const Tensor& output = outputs.emplace_back(results[port.position]).tensor;
    if (output.dtype() != port.type.dtype()) {
      malformed("the output ", quote(port.name), " is declared as ", port.type.dtype(), ", but is ", output.type);
    }
    bytes += output.type.byte_size();
    strings += output.dtype() == DType::kString ? output.count() : 0;
  }
  if (bytes > kMaxOutputBytes || strings > kMaxOutputStrings)
    fail(ErrorCode::kLimitExceeded, "The outputs are over the limit of 4 GiB, or of ", kMaxOutputStrings, " strings");
  return outputs;
}

std::vector<Tensor> Session::commit() {
  std::vector<Tensor> results;
  for (const Cell& output : outputs()) results.push_back(output.data());
  keep_state();
  return results;
}

std::vector<Cell> Session::commit_as_rows(size_t least_size) {
  std::vector<Cell> results = outputs();
  for (Cell& result : results) {
    Tensor& tensor = result.tensor;
    // A string's number means nothing after its run.
    if (!result.rows && tensor.bytes.size() >= least_size && tensor.dtype() != DType::kString)
      result.rows = store_of(std::exchange(tensor.bytes, {}));
  }
  keep_state();
  return results;
}

void Session::keep_state() {
  for (size_t i = 0; i < variables_.size(); ++i) {
    const Tensor& value = pending_variables_[i].tensor;
    if (value.dtype() == DType::kString && value.bytes.data() != variables_[i].tensor.bytes.data()) {
      kept_strings_ = strings_.size();
    }
  }
  earlier_variables_ = std::exchange(variables_, pending_variables_);
}

void Session::undo() {
  if (earlier_variables_) variables_ = *std::move(earlier_variables_);
  earlier_variables_.reset();
}

void Session::end() {
  run_.reset();
  pending_variables_ = Variables(model_->variables());
  strings_.shrink_to(kept_strings_);
}

std::optional<std::vector<TensorType>> Session::infer_outputs(const Signature& signature) {
  if (begin_dry_run(signature).step() != Step::kDone) return std::nullopt;
  std::vector<TensorType> types;
  for (const Cell& output : outputs()) types.push_back(output.tensor.type);
  return types;
}

}  // namespace tensorlane
