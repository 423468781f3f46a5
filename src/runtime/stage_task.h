#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/model.h"

namespace tensorlane {

// One stage with its inputs. It can be computed any number of times, on the CPU or segment by segment on a device, and
// that changes no state. So a stage that fails on a device can be done again, and a copy of the task can serve a trial.
class StageTask {
 public:
  // The model must outlive it.
  StageTask(Model& model, size_t function, size_t start, std::shared_ptr<Stage> stage, std::vector<Tensor> inputs);

  Model& model() const { return *model_; }
  // The function, and the instruction in it, at which the stage starts.
  size_t function() const { return function_; }
  size_t start() const { return start_; }
  const std::shared_ptr<Stage>& stage() const { return stage_; }
  const std::vector<Tensor>& inputs() const { return inputs_; }
  // Whether each input repeats one value, as in a warm-up. Such a run says little about whether a device is right.
  bool has_uniform_inputs() const;

  void compile_for_cpu() const;
  void compute_on_cpu();

  // Starts to compute the stage as its placement says.
  void begin_segments();
  // Computes the parts before the next segment, and gives that segment's inputs. It gives nothing after the last.
  std::optional<std::vector<Tensor>> next_segment();
  // Makes room for that segment's outputs, which the caller must fill before it goes on.
  std::vector<Tensor> reserve_segment_outputs();

  // The results of the computation that finished last. If none has, the CPU computes them now.
  const std::vector<Tensor>& outputs();
  // The same, but the CPU may overwrite the inputs that the permit covers. The task cannot be computed again after
  // this.
  const std::vector<Tensor>& final_outputs(WritePermit& permit);
  // The same as `outputs`, but of the CPU's last computation.
  const std::vector<Tensor>& cpu_outputs();

 private:
  Executable& compile(const Graph& graph, std::unique_ptr<Executable>& executable) const;
  std::vector<Tensor> read(const Values& values) const;
  void write(const Values& values, const std::vector<Tensor>& tensors);

  Model* model_;
  size_t function_;
  size_t start_;
  // The task shares it, since the model's cache may drop it meanwhile.
  std::shared_ptr<Stage> stage_;
  std::vector<Tensor> inputs_;
  std::optional<std::vector<Tensor>> cpu_outputs_;
  std::optional<std::vector<Tensor>> device_outputs_;
  std::shared_ptr<Placement> placement_;
  size_t next_part_ = 0;
  // What the parts have given so far, by value of the stage's graph.
  std::vector<Tensor> values_;
};

}  // namespace tensorlane
