#include "runtime/stage.h"

#include <map>

#include "backends/reference/reference.h"
#include "base/error.h"

namespace tensorlane {
namespace {

// Thrown through a lowering that asks for data which is not there yet.
struct NotKnownYet {};

class StageScope : public Scope {
 public:
  StageScope(const Function& function, const Frame& frame)
      : function_(function), frame_(frame), values_(function.constants.size()), written_(function.constants.size()) {}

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
    Value& value = variables_[checked(variable)].value;
    if (!value) value = read({variable, true});
    return value;
  }

  void store(size_t variable, Value value) override { variables_[checked(variable)] = {value, true}; }

  void interpret(HostStep step) override { stage_->step = std::move(step); }

  bool is_interpreted() const { return static_cast<bool>(stage_->step); }

  std::unique_ptr<Stage> finish(size_t end) && {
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
    stage_->graph = std::move(builder_).finish(outputs);
    return std::move(stage_);
  }

 private:
  struct Variable {
    Value value;
    bool stored = false;
  };

  size_t checked(size_t variable) const {
    if (variable >= frame_.variables.size()) invalid("there is no variable ", variable);
    return variable;
  }

  Value read(Location location) {
    const Cell& cell = frame_[location];
    if (!cell.assigned) invalid(location.is_variable ? "a variable" : "a tensor", " is read before it has a value");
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

  const Function& function_;
  const Frame& frame_;
  std::unique_ptr<Stage> stage_ = std::make_unique<Stage>();
  Builder builder_{reference::evaluate};
  Values values_;
  std::vector<bool> written_;
  std::map<size_t, Variable> variables_;
};

}  // namespace

bool Guard::holds(const Frame& frame) const {
  const Cell& cell = frame[location];
  return cell.assigned && cell.constant == expected.constant && cell.tensor.type == expected.tensor.type &&
         (!expected.tensor || (cell.tensor && cell.tensor.bytes.view() == expected.tensor.bytes.view()));
}

std::unique_ptr<Stage> lower_stage(const Importer& importer, size_t function, size_t start, const Frame& frame) {
  const Function& body = importer.program().functions[function];
  StageScope scope(body, frame);
  size_t end = start;
  for (; end < body.instructions.size(); ++end) {
    const std::string label = importer.label(function, end);
    scope.builder().set_label(label);
    try {
      importer.lower(function, end, scope);
    } catch (const NotKnownYet&) {
      if (end == start) return nullptr;
      break;
    } catch (Error& error) {
      error.locate(label);
      throw;
    }
    if (scope.is_interpreted()) break;
  }
  return std::move(scope).finish(end);
}

}  // namespace tensorlane
