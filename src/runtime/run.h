// The step machine. It keeps its calls on a stack of its own, so it can stop between any two steps and C++ never waits.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "runtime/interpreter.h"
#include "runtime/stage_task.h"
#include "runtime/undo_log.h"

namespace tensorlane {

// Why `Run::step` has returned.
enum class Step : uint8_t {
  kDone,
  // The caller may compute `task()` wherever it likes. If it does not, the next step computes it on the CPU.
  kStage,
  // The run has been busy for a while, and the caller may let other work in.
  kYield,
  // A dry run can go no further without data.
  kBlocked,
};

// Where a run stops before it is done. By default it never does.
struct Stops {
  // It stops at each stage that has this much work. One in a called function also needs the work of a round trip.
  // It never stops at a growing stage, so there are none if this is 0.
  double least_stage_work = HUGE_VAL;
  // It yields at a call, once a step has been charged this much work.
  double most_step_work = HUGE_VAL;
};

// One call of a function, with all the calls that it makes.
class Run : private Caller {
 public:
  // The arguments of a dry run have only types. It lowers stages, and computes none. The `log` gets what the run
  // overwrites in the variables' memory.
  Run(Model& model, size_t function, const std::vector<Cell>& arguments, Variables& variables, StringTable& strings,
      UndoLog* log = nullptr, bool is_dry = false);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  // After it has thrown, the run cannot go on.
  Step step(const Stops& stops = {});
  // The stage at which the run has stopped.
  StageTask& task();
  // The multiply-adds of the stages that are done, including those of called functions.
  double work() const { return work_; }
  bool has_grown() const { return has_grown_; }
  // The function's results, once the run is done.
  std::vector<Cell> results();

 private:
  // A call or a loop that an interpreted instruction has asked for.
  struct Transfer {
    enum class Phase : uint8_t { kCondition, kBody, kFinished };

    size_t body;
    // Only a loop has one.
    std::optional<size_t> condition;
    // These are the arguments, then what a loop carries, and in the end the results.
    std::vector<Cell> values;
    Phase phase;
  };

  // One entry of the stack.
  struct Call {
    size_t function;
    Frame frame;
    size_t position = 0;
    // Whether the instruction at `position` is to be interpreted.
    bool is_interpreting = false;
    std::optional<Transfer> transfer{};
  };

  std::vector<Tensor> transfer(size_t body, std::optional<size_t> condition, const Values& arguments) override;
  bool is_suspended() const override;
  StringTable& strings() override { return strings_; }
  bool is_assigned(size_t variable) override { return variables_[variable].assigned; }

  Step advance(const Stops& stops);
  void begin_stage(std::shared_ptr<Stage> stage);
  void complete_stage();
  void run_growing(const Stage& stage);
  // Gives the stage's outputs to their targets, and moves on.
  void leave(const Stage& stage, std::vector<Cell> outputs);
  void interpret_instruction();
  // Calls the function that the transfer needs next.
  void enter(Transfer& transfer);
  void push(size_t function, const std::vector<Cell>& arguments);
  void pop();
  const Function& function_of(const Call& call) const { return model_.program().functions[call.function]; }

  Model& model_;
  Variables& variables_;
  StringTable& strings_;
  UndoLog* log_;
  bool is_dry_;
  std::vector<Call> stack_;
  std::optional<StageTask> task_;
  size_t call_count_ = 0;
  double work_ = 0;
  bool has_grown_ = false;
};

}  // namespace tensorlane
