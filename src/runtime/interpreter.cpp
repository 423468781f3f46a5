#include "runtime/interpreter.h"

#include "base/budget.h"
#include "base/error.h"
#include "base/profile.h"
#include "runtime/inlining.h"
#include "runtime/stage.h"

namespace tensorlane {
namespace {

class InterpreterScope : public Scope {
 public:
  InterpreterScope(const Function& function, Frame& frame, Caller& caller, bool is_exact)
      : function_(function), frame_(frame), caller_(caller), builder_(make_builder(is_exact)) {}

  Builder& builder() override { return builder_; }

  Value get(Slot slot) override { return builder_.constant(known(slot)); }
  void set(Slot slot, Value value) override {
    frame_.slots[slot] = {.tensor = value.constant().tensor(), .interpreted = true, .follows_input = true};
  }

  Tensor known(Slot slot) override {
    const ConstantTensor& constant = function_.constants[slot];
    if (constant) return {constant.type, constant.data->kept_bytes()};
    const Cell& cell = frame_.read({slot});
    return cell.constant ? Tensor{cell.tensor.type, cell.constant->kept_bytes()} : cell.data();
  }

  Host& interpret() override { return caller_; }
  bool is_suspended() override { return caller_.is_suspended(); }
  bool is_interpreted(Slot slot) override { return frame_.slots[slot].interpreted; }

  Values call(size_t function, const Values& arguments) override { return transfer(function, std::nullopt, arguments); }
  Values loop(size_t condition, size_t body, const Values& carried) override {
    return transfer(body, condition, carried);
  }

  size_t variable(const std::string& name, const FirstValue& first) override {
    return frame_.variables.declare(name, first);
  }
  Value load(size_t variable) override { return builder_.constant(frame_.read({variable, true}).data()); }
  void store(size_t variable, Value value) override {
    frame_.variables[variable] = {.tensor = value.constant().tensor(), .follows_input = true};
  }

 private:
  Values transfer(size_t body, std::optional<size_t> condition, const Values& arguments) {
    Values results;
    for (const Tensor& result : caller_.transfer(body, condition, arguments))
      results.push_back(builder_.constant(result));
    return results;
  }

  const Function& function_;
  Frame& frame_;
  Caller& caller_;
  Builder builder_;
};

}  // namespace

void interpret(const Importer& importer, size_t function, size_t instruction, Frame& frame, Caller& caller,
               bool is_exact) {
  charge_work(kStepsPerInstruction);
  InterpreterScope scope(importer.program().functions[function], frame, caller, is_exact);
  const std::string label = importer.label(function, instruction);
  const Timed timed(label, "plain", 0);
  // An instruction is interpreted because it needs the run's data, so that gets the blame for a misfit.
  blamed(true, [&] { located(label, [&] { importer.lower(function, instruction, scope); }); });
}

}  // namespace tensorlane
