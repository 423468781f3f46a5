#include "runtime/run.h"

#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "base/error.h"
#include "base/limits.h"
#include "graph/work.h"
#include "runtime/growth/growth.h"
#include "runtime/inlining.h"
#include "runtime/stage_permit.h"

namespace tensorlane {
namespace {

constexpr double kStepsPerCall = 128;
constexpr double kStepsPerSlot = 16;

std::vector<Tensor> tensors_of(const std::vector<Cell>& cells) {
  std::vector<Tensor> tensors;
  for (const Cell& cell : cells) tensors.push_back(cell.data());
  return tensors;
}

}  // namespace

Run::Run(Model& model, size_t function, const std::vector<Cell>& arguments, Variables& variables, StringTable& strings,
         UndoLog* log, bool is_dry)
    : model_(model), variables_(variables), strings_(strings), log_(log), is_dry_(is_dry) {
  push(function, arguments);
}

Step Run::step(const Stops& stops) {
  try {
    return advance(stops);
  } catch (Error& error) {
    for (size_t depth = stack_.size(); depth-- > 0;) {
      const Call& call = stack_[depth];
      if (call.transfer) error.locate(model_.importer().label(call.function, call.position));
    }
    throw;
  }
}

Step Run::advance(const Stops& stops) {
  const double yield_at = work_charged() + stops.most_step_work;
  while (true) {
    if (task_) complete_stage();
    Call& call = stack_.back();
    if (call.transfer && is_suspended()) {
      enter(*call.transfer);
      if (work_charged() > yield_at) return Step::kYield;
    } else if (call.is_interpreting) {
      if (is_dry_) return Step::kBlocked;
      interpret_instruction();
    } else if (call.position < function_of(call).instructions.size()) {
      const bool may_grow = !is_dry_ && stops.least_stage_work > 0;
      const std::shared_ptr<Stage> stage = model_.stage(call.function, call.position, call.frame, may_grow);
      if (!stage) return Step::kBlocked;
      if (stage->growth) {
        run_growing(*stage);
        continue;
      }
      begin_stage(stage);
      const double least = std::max(stops.least_stage_work, stack_.size() > 1 ? kRoundTripWork : 0);
      if (stage->work >= least) return Step::kStage;
    } else if (stack_.size() > 1) {
      pop();
    } else {
      return Step::kDone;
    }
  }
}

StageTask& Run::task() {
  if (!task_) fail(ErrorCode::kBackendFailed, "The run is not at a stage");
  return *task_;
}

void Run::begin_stage(std::shared_ptr<Stage> stage) {
  Call& call = stack_.back();
  if (!is_dry_) charge_compiled_work(stage->work);
  charge_work(kStepsPerKernel * static_cast<double>(stage->graph.nodes.size() + stage->guards.size()));
  std::vector<Tensor> inputs;
  inputs.reserve(stage->sources.size());
  for (const Location source : stage->sources) inputs.push_back(call.frame[source].data());
  task_.emplace(model_, call.function, call.position, std::move(stage), std::move(inputs));
}

void Run::complete_stage() {
  Call& call = stack_.back();
  StageTask& done = task();
  const Stage& stage = *done.stage();
  StagePermit permit(stage, call.frame, log_);
  const Tensors outputs = is_dry_ ? Tensors() : done.final_outputs(permit);
  std::vector<Cell> cells;
  cells.reserve(stage.targets.size());
  for (size_t i = 0; i < stage.targets.size(); ++i)
    cells.push_back({is_dry_ ? Tensor{stage.graph.outputs[i].type(), {}} : outputs[i]});
  leave(stage, std::move(cells));
  task_.reset();
}

void Run::run_growing(const Stage& stage) {
  Frame& frame = stack_.back().frame;
  const int64_t step = step_of(stage, frame).value_or(0);
  GrowingGraph& graph = *stage.growth->graph;
  std::vector<Cell> inputs;
  inputs.reserve(stage.sources.size());
  for (const Location source : stage.sources) inputs.push_back(frame[source]);
  StagePermit permit(stage, frame, log_);
  leave(stage, blamed(true, [&] { return graph.run({model_.backend(), permit, step, work_}, std::move(inputs)); }));
  has_grown_ = true;
}

void Run::leave(const Stage& stage, std::vector<Cell> outputs) {
  Call& call = stack_.back();
  for (const Slot slot : stage.last_reads) {
    call.frame.slots[slot].tensor.bytes = {};
    call.frame.slots[slot].rows = nullptr;
  }
  for (size_t i = 0; i < stage.targets.size(); ++i) {
    const auto& [location, follows_input] = stage.targets[i];
    Cell& cell = call.frame[location] = location.is_variable ? Cell{outputs[i].data()} : std::move(outputs[i]);
    cell.follows_input = follows_input;
  }
  for (const auto& [slot, cell] : stage.folded) call.frame.slots[slot] = cell;
  call.position = stage.end;
  call.is_interpreting = stage.interprets;
  work_ += stage.work;
}

void Run::interpret_instruction() {
  Call& call = stack_.back();
  try {
    interpret(model_.importer(), call.function, call.position, call.frame, *this, model_.is_exact());
  } catch (const Error&) {
    // The error names this instruction already.
    call.transfer.reset();
    throw;
  }
  if (is_suspended()) return;
  call.transfer.reset();
  call.is_interpreting = false;
  ++call.position;
}

bool Run::is_suspended() const {
  const std::optional<Transfer>& transfer = stack_.back().transfer;
  return transfer && transfer->phase != Transfer::Phase::kFinished;
}

std::vector<Tensor> Run::transfer(size_t body, std::optional<size_t> condition, const Values& arguments) {
  Call& call = stack_.back();
  if (call.transfer) return tensors_of(call.transfer->values);
  const bool follows_input = std::ranges::any_of(function_of(call).instructions[call.position].reads,
                                                 [&](Slot slot) { return call.frame.slots[slot].follows_input; });
  std::vector<Cell> values;
  for (const Value argument : arguments)
    values.push_back({.tensor = argument.constant().tensor(), .follows_input = follows_input});
  call.transfer = {body, condition, std::move(values),
                   condition ? Transfer::Phase::kCondition : Transfer::Phase::kBody};
  return {};
}

void Run::enter(Transfer& transfer) {
  const bool is_test = transfer.phase == Transfer::Phase::kCondition;
  // The body gets the only handles to what a loop carries, so it can update that in place.
  const std::vector<Cell> arguments = is_test ? transfer.values : std::exchange(transfer.values, {});
  push(is_test ? transfer.condition.value_or(0) : transfer.body, arguments);
}

void Run::push(size_t function, const std::vector<Cell>& arguments) {
  if (call_count_++ > kMaxCalls) {
    fail(ErrorCode::kLimitExceeded, "the run is over the limit of ", kMaxCalls / 2,
         " iterations. Its loop may be endless");
  }
  const Function& body = find_function(model_.program(), function, static_cast<int>(stack_.size()));
  charge_work(kStepsPerCall + kStepsPerSlot * static_cast<double>(body.constants.size()));
  if (arguments.size() != body.inputs.size())
    malformed("expected ", body.inputs.size(), " tensors, found ", arguments.size());
  Frame frame{std::vector(body.constants.size(), Cell::unassigned()), variables_};
  for (size_t i = 0; i < arguments.size(); ++i) frame.slots[body.inputs[i]] = arguments[i];
  stack_.push_back({function, std::move(frame)});
}

// Hands the results of the innermost call to the transfer that made it.
void Run::pop() {
  std::vector<Cell> results = this->results();
  stack_.pop_back();
  std::optional<Transfer>& waiting = stack_.back().transfer;
  if (!waiting) return;
  if (waiting->phase == Transfer::Phase::kBody) {
    waiting->values = std::move(results);
    waiting->phase = waiting->condition ? Transfer::Phase::kCondition : Transfer::Phase::kFinished;
    return;
  }
  if (results.size() != 1) malformed("the condition has ", results.size(), " results");
  const bool holds = blamed(results[0].follows_input, [&] { return read_condition(results[0].data()); });
  waiting->phase = holds ? Transfer::Phase::kBody : Transfer::Phase::kFinished;
}

std::vector<Cell> Run::results() {
  Call& call = stack_.back();
  const Function& body = function_of(call);
  std::vector<Cell> cells;
  cells.reserve(body.outputs.size());
  for (const Slot slot : body.outputs) {
    const ConstantTensor& constant = body.constants[slot];
    const Cell& cell = constant ? call.frame.slots[slot] : call.frame.read({slot});
    const Tensor tensor = constant ? constant.tensor() : cell.rows ? cell.tensor : cell.data();
    cells.push_back({.tensor = tensor, .rows = cell.rows, .follows_input = cell.follows_input});
  }
  return cells;
}

}  // namespace tensorlane
