#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "graph/size_conflict.h"
#include "runtime/run.h"

namespace tensorlane {

// A model with its state. It does one run at a time, and a run changes the state only when it is committed.
class Session {
 public:
  explicit Session(std::shared_ptr<Model> model);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  const std::shared_ptr<Model>& model() const { return model_; }
  StringTable& strings() { return strings_; }

  // Puts the variables back to their first values, and runs the model's initializers.
  void reset();

  // Starts a run, in place of any that was not committed. `inputs` follow the signature's.
  Run& begin(const Signature& signature, const std::vector<Tensor>& inputs, bool is_dry = false);
  // The same, for inputs that may be the rows which an earlier run gave.
  Run& begin_with_rows(const Signature& signature, std::vector<Cell> inputs, bool is_dry = false);
  // Starts a run that has no data, with the input shapes that the file declares. Its stages can be compiled.
  Run& begin_dry_run(const Signature& signature);
  Run& run();
  // Does the run's next step. If two sizes conflict, it finds out whether the file or the inputs are at fault.
  Step step(const Stops& stops = {});
  // Keeps the state of a finished run, and returns its outputs in the signature's order.
  std::vector<Tensor> commit();
  // The same, but an output of at least `least_size` bytes, or one that has rows already, is given as rows.
  std::vector<Cell> commit_as_rows(size_t least_size);
  // Takes the last commit back, unless another run has begun since.
  void undo();
  // Frees what the last run held, its strings too.
  void end();

  // The types that the signature's outputs have with the declared input shapes, unless data decides them.
  std::optional<std::vector<TensorType>> infer_outputs(const Signature& signature);

 private:
  std::vector<Cell> outputs();
  void keep_state();
  bool recurs_with_other_sizes(const SizeConflict& conflict);

  std::shared_ptr<Model> model_;
  Variables variables_;
  StringTable strings_;
  // The strings below this number may be held by variables.
  uint32_t kept_strings_ = 0;

  const Signature* signature_ = nullptr;
  // The last run's arguments without their data, if any has a free size.
  std::vector<Cell> argument_types_;
  Variables pending_variables_;
  // From a commit until the next run, these are the variables from before it.
  std::optional<Variables> earlier_variables_;
  // Without `earlier_variables_`, it is of a run that did not count, and the next run starts by rolling it back.
  UndoLog log_;
  std::optional<Run> run_;
};

}  // namespace tensorlane
