#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/model.h"

namespace tensorlane {

// One call of a function, stage by stage. The caller may compute a stage's graph itself, which is how JavaScript
// awaits WebNN without C++ having to wait.
class Call : private Host {
 public:
  // Arguments may lack data, for as long as no stage is run.
  Call(Model& model, size_t function, const std::vector<Tensor>& arguments, Variables& variables, StringTable& strings,
       Call* caller = nullptr);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  bool is_done() const { return position_ == body_.instructions.size(); }
  // The function, and the instruction in it, at which the next stage starts.
  std::pair<size_t, size_t> place() const { return {function_, position_}; }
  // Of the stages that it has been through, with those of the calls that they made.
  double work() const { return work_; }
  // The next stage, or null if it cannot be lowered without data.
  Stage* stage();
  // The stage is about to be computed, so this spends its work.
  std::vector<Tensor> stage_inputs();
  // Takes the outputs of the stage's graph, and moves past the stage.
  void complete_stage(const std::vector<Tensor>& outputs);
  // The same, but it gives false if it has paused within a subgraph after about so many steps of the budget. Call it
  // again to go on, with no outputs.
  bool advance(const std::vector<Tensor>& outputs, double steps);

  // Runs the remaining stages on the model's backend.
  void run();
  std::vector<Tensor> results();

 private:
  std::vector<Tensor> call(size_t function, const std::vector<Tensor>& arguments) override;
  std::vector<Tensor> loop(size_t condition, size_t body, const std::vector<Tensor>& carried) override;
  StringTable& strings() override { return strings_; }
  bool is_assigned(size_t variable) override { return frame_.variables[variable].assigned; }

  void finish_instruction();

  struct Loop {
    std::vector<Tensor> carried;
    bool is_in_body = false;
  };

  Model& model_;
  size_t function_;
  int depth_;
  // The run's first call, which counts those that are made within it, and says when they pause.
  Call& root_;
  size_t call_count_ = 0;
  double pause_at_ = HUGE_VAL;
  const Function& body_;
  Frame frame_;
  StringTable& strings_;
  size_t position_ = 0;
  double work_ = 0;
  // Held, since a nested call may push it out of the model's cache.
  std::shared_ptr<Stage> stage_;
  // Where the instruction at `position_` stands, while it is interpreted.
  bool is_interpreting_ = false;
  std::unique_ptr<Call> nested_;
  std::optional<Loop> loop_;
};

}  // namespace tensorlane
