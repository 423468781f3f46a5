#include "runtime/stage.h"

#include <map>

#include "backends/reference/reference.h"
#include "base/error.h"
#include "base/limits.h"
#include "graph/work.h"

namespace tensorlane {
namespace {

// Thrown through a lowering that asks for data which is not there yet.
struct NotKnownYet {};
// Thrown through a lowering that cannot be part of a stage.
struct MustInterpret {};

// Lowers the instructions of one stage. Subgraphs that each call the next one twice would never be done.
class Lowerer {
 public:
  explicit Lowerer(const Importer& importer) : importer_(importer) {}

  const Importer& importer() const { return importer_; }

  void lower(size_t function, size_t instruction, Scope& scope) {
    if (++count_ > kMaxOperators)
      fail(ErrorCode::kLimitExceeded, "the model is over the limit of ", kMaxOperators, " operators");
    located(importer_.label(function, instruction), [&] { importer_.lower(function, instruction, scope); });
  }

 private:
  const Importer& importer_;
  size_t count_ = 0;
};

// A function that is lowered into its caller's stage. It gives up on whatever would end that stage or change it.
class InlineScope : public Scope {
 public:
  InlineScope(Scope& stage, Lowerer& lowerer, size_t function, int depth)
      : stage_(stage),
        lowerer_(lowerer),
        function_(function),
        body_(find_function(lowerer.importer().program(), function, depth)),
        depth_(depth),
        values_(body_.constants.size()) {}

  Values lower(const Values& arguments) {
    if (arguments.size() != body_.inputs.size())
      invalid("expected ", body_.inputs.size(), " tensors, found ", arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) set(body_.inputs[i], arguments[i]);
    for (size_t i = 0; i < body_.instructions.size(); ++i) lowerer_.lower(function_, i, *this);
    Values results;
    for (const Slot slot : body_.outputs) results.push_back(get(slot));
    return results;
  }

  Builder& builder() override { return stage_.builder(); }

  Value get(Slot slot) override {
    if (values_[slot]) return values_[slot];
    if (!body_.constants[slot]) invalid("a tensor is read before it has a value");
    return values_[slot] = builder().constant(body_.constants[slot]);
  }

  void set(Slot slot, Value value) override { values_[slot] = value; }

  Tensor known(Slot slot) override {
    if (!get(slot).is_constant()) throw MustInterpret();
    return get(slot).constant().tensor();
  }

  Host& interpret() override { throw MustInterpret(); }
  bool is_interpreted(Slot /*slot*/) override { return false; }

  Values call(size_t function, const Values& arguments) override {
    return InlineScope(stage_, lowerer_, function, depth_ + 1).lower(arguments);
  }

  size_t variable(const std::string& name, const Tensor& first) override { return stage_.variable(name, first); }
  Value load(size_t variable) override { return stage_.load(variable); }
  void store(size_t /*variable*/, Value /*value*/) override { throw MustInterpret(); }

 private:
  Scope& stage_;
  Lowerer& lowerer_;
  size_t function_;
  const Function& body_;
  int depth_;
  Values values_;
};

class StageScope : public Scope {
 public:
  StageScope(Lowerer& lowerer, const Function& function, Frame& frame, bool is_exact)
      : lowerer_(lowerer),
        function_(function),
        frame_(frame),
        builder_(make_builder(is_exact)),
        values_(function.constants.size()),
        written_(function.constants.size()) {}

  Builder& builder() override { return builder_; }

  Value get(Slot slot) override {
    if (!values_[slot]) {
      const ConstantTensor& constant = function_.constants[slot];
      values_[slot] = constant ? builder_.constant(constant) : read({slot});
    }
    return values_[slot];
  }

  void set(Slot slot, Value value) override {
    values_[slot] = value;
    written_[slot] = true;
  }

  Tensor known(Slot slot) override {
    const Value value = get(slot);
    if (value.is_constant()) return value.constant().tensor();
    const Cell& cell = frame_.slots[slot];
    if (written_[slot] || !cell.tensor) throw NotKnownYet();
    stage_->guards.push_back({{slot}, cell});
    values_[slot] = builder_.constant(cell.tensor);
    return cell.tensor;
  }

  Value load(size_t variable) override {
    Value& value = variables_[variable].value;
    if (!value) value = read({variable, true});
    return value;
  }

  void store(size_t variable, Value value) override {
    static_cast<void>(frame_.variables[variable]);  // Checks the number.
    variables_[variable] = {value, true};
  }

  size_t variable(const std::string& name, const Tensor& first) override {
    return frame_.variables.declare(name, first);
  }

  Host& interpret() override { throw MustInterpret(); }
  bool is_interpreted(Slot slot) override { return !written_[slot] && frame_.slots[slot].interpreted; }

  Values call(size_t function, const Values& arguments) override {
    return InlineScope(*this, lowerer_, function, 1).lower(arguments);
  }

  // Notes that an instruction starts.
  void mark() {
    marked_guards_ = stage_->guards.size();
    marked_sources_ = stage_->sources.size();
  }

  // Interpreting is right for any operands, so the stage need not depend on what was read since the mark.
  void forget_reads() {
    stage_->guards.resize(marked_guards_);
    stage_->sources.resize(marked_sources_);
  }

  std::unique_ptr<Stage> finish(size_t end, bool interprets) && {
    Values outputs;
    const std::vector<bool> live = live_slots(end);
    for (Slot slot = 0; slot < values_.size(); ++slot) {
      if (!written_[slot] || !live[slot]) continue;
      if (values_[slot].is_constant()) {
        stage_->folded.emplace_back(slot, values_[slot].constant());
      } else {
        outputs.push_back(values_[slot]);
        stage_->targets.push_back({slot});
      }
    }
    for (const auto& [index, variable] : variables_) {
      if (!variable.stored) continue;
      outputs.push_back(variable.value);
      stage_->targets.push_back({index, true});
    }
    stage_->end = end;
    stage_->interprets = interprets;
    stage_->graph = std::move(builder_).finish(outputs);
    stage_->graph.inputs.resize(stage_->sources.size());
    stage_->work = work_of(stage_->graph);
    return std::move(stage_);
  }

 private:
  struct Variable {
    Value value;
    bool stored = false;
  };

  Value read(Location location) {
    const Cell& cell = frame_.read(location);
    stage_->guards.push_back({location, {{cell.tensor.type, {}}, cell.constant}});
    if (cell.constant) return builder_.constant(ConstantTensor{cell.tensor.type, cell.constant});
    stage_->sources.push_back(location);
    return builder_.input(cell.tensor.type);
  }

  std::vector<bool> live_slots(size_t from) const {
    std::vector<bool> live(values_.size());
    for (const Slot slot : function_.outputs) live[slot] = true;
    for (const Instruction& instruction : std::span(function_.instructions).subspan(from)) {
      for (const Slot slot : instruction.reads) live[slot] = true;
    }
    return live;
  }

  Lowerer& lowerer_;
  const Function& function_;
  Frame& frame_;
  std::unique_ptr<Stage> stage_ = std::make_unique<Stage>();
  Builder builder_;
  Values values_;
  std::vector<bool> written_;
  std::map<size_t, Variable> variables_;
  size_t marked_guards_ = 0;
  size_t marked_sources_ = 0;
};

}  // namespace

bool Guard::holds(Frame& frame) const {
  const Cell& cell = frame[location];
  return cell.assigned && cell.constant == expected.constant && cell.tensor.type == expected.tensor.type &&
         (!expected.tensor || (cell.tensor && cell.tensor.bytes.view() == expected.tensor.bytes.view()));
}

const Function& find_function(const Program& program, size_t function, int depth) {
  if (function >= program.functions.size()) invalid("there is no subgraph ", function);
  if (depth > kMaxCallDepth) fail(ErrorCode::kLimitExceeded, "subgraphs nest more than ", kMaxCallDepth, " deep");
  return program.functions[function];
}

Builder make_builder(bool is_exact) {
  return Builder(is_exact ? reference::evaluate_exactly : reference::evaluate, is_exact);
}

std::unique_ptr<Stage> lower_stage(const Importer& importer, size_t function, size_t start, Frame& frame, size_t most,
                                   bool is_exact) {
  const Function& body = importer.program().functions[function];
  Lowerer lowerer(importer);
  StageScope scope(lowerer, body, frame, is_exact);
  size_t end = start;
  try {
    for (; end < body.instructions.size() && end - start < most; ++end) {
      scope.builder().set_label(importer.label(function, end));
      scope.mark();
      lowerer.lower(function, end, scope);
    }
  } catch (const NotKnownYet&) {
    if (end == start) return nullptr;
  } catch (const MustInterpret&) {
    scope.forget_reads();
    return std::move(scope).finish(end, true);
  }
  return std::move(scope).finish(end, false);
}

}  // namespace tensorlane
