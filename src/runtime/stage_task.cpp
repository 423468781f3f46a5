#include "runtime/stage_task.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace tensorlane {
namespace {

// The builder has checked all that is constant, so a kernel can only fail on data that came with the run.
std::vector<Tensor> execute(Executable& executable, Tensors inputs) {
  return blamed(true, [&] { return executable.run(inputs); });
}

}  // namespace

StageTask::StageTask(Model& model, size_t function, size_t start, std::shared_ptr<Stage> stage,
                     std::vector<Tensor> inputs)
    : model_(&model), function_(function), start_(start), stage_(std::move(stage)), inputs_(std::move(inputs)) {}

bool StageTask::has_uniform_inputs() const {
  return std::ranges::all_of(inputs_, [](const Tensor& input) {
    const std::string_view bytes = input.bytes.view();
    return bytes.empty() || bytes.starts_with(bytes.substr(size_of(input.dtype())));
  });
}

Executable& StageTask::compile(const Graph& graph, std::unique_ptr<Executable>& executable) const {
  if (!executable) executable = blamed(stage_->follows_input, [&] { return model_->backend().compile(graph); });
  return *executable;
}

void StageTask::compile_for_cpu() const { compile(stage_->graph, stage_->executable); }

void StageTask::compute_on_cpu() {
  values_.clear();
  device_outputs_.reset();
  cpu_outputs_.reset();
  cpu_outputs_ = execute(compile(stage_->graph, stage_->executable), inputs_);
}

void StageTask::begin_segments() {
  placement_ = stage_->placement;
  if (!placement_ || placement_->entries.empty()) fail(ErrorCode::kBackendFailed, "The stage has no segment");
  device_outputs_.reset();
  next_part_ = 0;
  values_.assign(stage_->graph.values.size(), {});
  write(stage_->graph.inputs, inputs_);
}

std::optional<std::vector<Tensor>> StageTask::next_segment() {
  for (; next_part_ < placement_->entries.size(); ++next_part_) {
    auto& [part, executable] = placement_->entries[next_part_];
    std::vector<Tensor> operands = read(part.inputs);
    if (part.is_segment) return operands;
    write(part.outputs, execute(compile(part.graph, executable), operands));
  }
  device_outputs_ = read(stage_->graph.outputs);
  values_.clear();
  return std::nullopt;
}

std::vector<Tensor> StageTask::reserve_segment_outputs() {
  const Values& outputs = placement_->entries.at(next_part_++).part.outputs;
  for (const Value output : outputs) values_[output.id()] = Tensor::uninitialized(output.type());
  return read(outputs);
}

const std::vector<Tensor>& StageTask::outputs() { return device_outputs_ ? *device_outputs_ : cpu_outputs(); }

const std::vector<Tensor>& StageTask::final_outputs(WritePermit& permit) {
  if (!device_outputs_ && !cpu_outputs_) {
    Executable& executable = compile(stage_->graph, stage_->executable);
    cpu_outputs_ = blamed(true, [&] { return executable.run_in_place(inputs_, permit); });
  }
  return outputs();
}

const std::vector<Tensor>& StageTask::cpu_outputs() {
  return cpu_outputs_ ? *cpu_outputs_
                      : cpu_outputs_.emplace(execute(compile(stage_->graph, stage_->executable), inputs_));
}

std::vector<Tensor> StageTask::read(const Values& values) const {
  std::vector<Tensor> tensors;
  for (const Value value : values)
    tensors.push_back(value.is_constant() ? value.constant().tensor() : values_[value.id()]);
  return tensors;
}

void StageTask::write(const Values& values, const std::vector<Tensor>& tensors) {
  for (size_t i = 0; i < values.size(); ++i) values_[values[i].id()] = tensors[i];
}

}  // namespace tensorlane
