#include "runtime/callee.h"

#include <algorithm>

#include "base/error.h"
#include "passes/counted_loop.h"
#include "passes/pipeline.h"
#include "runtime/growth/unfolding.h"
#include "runtime/inlining.h"

namespace tensorlane {
namespace {

// This many plain steps take some tens of milliseconds.
constexpr double kMostLoopWork = 0x1p25;

class CalleeScope : public InlineScope {
 public:
  CalleeScope(Inlining& inlining, size_t function, int depth)
      : InlineScope(inlining.importer.program(), function, depth), inlining_(inlining) {}

  Builder& builder() override { return inlining_.builder; }

  Tensor known(Slot slot) override {
    if (!get(slot).is_constant()) throw MustInterpret();
    return inlining_.known(get(slot));
  }

  Host& interpret() override { throw MustInterpret(); }

  Values call(size_t function, const Values& arguments) override {
    return lower_callee(inlining_, function, arguments, depth() + 1);
  }

  Values loop(size_t condition, size_t body, const Values& carried) override {
    stage();
    return lower_counted_loop(inlining_, condition, body, carried, depth() + 1);
  }

  bool collect(Value stack, Value item) override {
    if (inlining_.stage == nullptr) inlining_.collected.emplace_back(stack, item);
    return inlining_.stage == nullptr;
  }

  size_t variable(const std::string& name, const FirstValue& first) override { return stage().variable(name, first); }
  Value load(size_t variable) override { return stage().load(variable); }
  void store(size_t /*variable*/, Value /*value*/) override { throw MustInterpret(); }

 private:
  Scope& stage() const {
    if (inlining_.stage == nullptr) throw MustInterpret();
    return *inlining_.stage;
  }

  void lower_instruction(size_t instruction) override {
    count_instruction(inlining_.instructions);
    const std::string label = inlining_.importer.label(function(), instruction);
    if (inlining_.stage == nullptr) builder().set_label(label);
    located(label, [&] { lower_inlined(inlining_, function(), instruction, *this); });
  }

  Inlining& inlining_;
};

Value lower_condition(Inlining& inlining, size_t condition, const Values& carried, int depth) {
  const Values results = lower_callee(inlining, condition, carried, depth);
  if (results.size() != 1) throw MustInterpret();
  return results[0];
}

// Gives nothing if the step changes the type of something that the loop carries.
std::optional<LoopStep> lower_step(Inlining& outer, size_t condition, size_t body, const Values& carried, int depth) {
  const Function& function = find_function(outer.importer.program(), body, depth);
  if (function.inputs.size() != carried.size() || function.outputs.size() != carried.size()) throw MustInterpret();
  Builder b(outer.builder.evaluator());
  Inlining inlining{outer.importer, b};
  Values inputs;
  Values arguments;
  for (size_t i = 0; i < carried.size(); ++i) {
    inputs.push_back(b.input(carried[i].type()));
    // A constant that the body only passes on may be a weight or a shape.
    const bool stays = carried[i].is_constant() && function.inputs[i] == function.outputs[i];
    arguments.push_back(stays ? b.constant(carried[i].constant()) : inputs[i]);
  }
  Values outputs = lower_callee(inlining, body, arguments, depth);
  outputs.push_back(lower_condition(inlining, condition, outputs, depth));
  outer.loop_work += kStepsPerInstruction * static_cast<double>(inlining.instructions);
  LoopStep step;
  step.is_stack.resize(carried.size());
  for (size_t i = 0; i < carried.size(); ++i) {
    if (outputs[i].type() != carried[i].type()) return std::nullopt;
    if (arguments[i] != inputs[i]) {
      if (outputs[i] != arguments[i]) throw MustInterpret();
      outputs[i] = inputs[i];
    }
    for (const auto& [stack, item] : inlining.collected) {
      if (stack != inputs[i]) continue;
      outputs[i] = item;
      step.is_stack[i] = true;
    }
  }
  step.graph = optimize(std::move(b), outputs);
  return step;
}

Values lower_loop(Inlining& inlining, size_t condition, size_t body, Values carried, int depth) {
  // The first step may settle types, such as that of a list's items, and is then lowered by itself.
  for (const bool is_first : {true, false}) {
    const Value holds = lower_condition(inlining, condition, carried, depth);
    if (!holds.is_constant()) break;
    if (!read_condition(holds.constant().tensor())) return carried;
    if (const std::optional<LoopStep> step = lower_step(inlining, condition, body, carried, depth)) {
      double allowance = kMostLoopWork - inlining.loop_work;
      std::optional<Values> results = scan_loop(inlining.builder, *step, carried, allowance);
      inlining.loop_work = kMostLoopWork - allowance;
      if (results) return *std::move(results);
      break;
    }
    if (is_first) carried = lower_callee(inlining, body, carried, depth);
  }
  throw MustInterpret();
}

}  // namespace

Tensor Inlining::known(Value value) const {
  if (trace != nullptr) trace->known.push_back(value);
  return value.operand().tensor();
}

void lower_inlined(Inlining& inlining, size_t function, size_t instruction, Scope& scope) {
  inlining.importer.lower(function, instruction, scope);
  if (inlining.trace == nullptr) return;
  const std::span nodes(inlining.builder.nodes());
  const bool has_captured =
      std::ranges::any_of(nodes.subspan(std::exchange(inlining.nodes_seen, nodes.size())), is_sealed);
  if (!std::exchange(inlining.has_counted, false) && !has_captured) return;
  for (const Slot slot : inlining.importer.program().functions[function].instructions[instruction].reads)
    inlining.trace->captured.push_back(scope.get(slot));
}

Values lower_callee(Inlining& inlining, size_t function, const Values& arguments, int depth) {
  return CalleeScope(inlining, function, depth).lower(arguments);
}

Values lower_counted_loop(Inlining& inlining, size_t condition, size_t body, Values carried, int depth) {
  if (inlining.builder.is_exact()) throw MustInterpret();
  try {
    Values results = lower_loop(inlining, condition, body, std::move(carried), depth);
    inlining.has_counted = true;
    return results;
  } catch (const Error&) {
    // The step machine reports the fault, if the run gets that far.
    throw MustInterpret();
  }
}

}  // namespace tensorlane
