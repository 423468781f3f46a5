#include "backends/tosa/trace.h"

#include "base/limits.h"
#include "runtime/stage.h"

namespace tensorlane::tosa {
namespace {

[[noreturn]] void refuse_state() { unsupported("it keeps state from run to run, which an export does not"); }

struct Tracing {
  const Importer& importer;
  Obstacles& obstacles;
  Builder b = make_builder(true);
  // What the instructions that failed would have read.
  Values loose_ends{};
  size_t instructions = 0;
};

class TraceScope : public Scope {
 public:
  TraceScope(Tracing& tracing, size_t function, int depth)
      : tracing_(tracing),
        function_(function),
        body_(find_function(tracing.importer.program(), function, depth)),
        depth_(depth),
        values_(body_.constants.size()) {}

  Values lower(const Values& arguments) {
    if (arguments.size() != body_.inputs.size())
      invalid("expected ", body_.inputs.size(), " tensors, found ", arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) set(body_.inputs[i], arguments[i]);
    for (size_t i = 0; i < body_.instructions.size(); ++i) {
      if (!try_to_lower(i)) skip(body_.instructions[i]);
    }
    Values results;
    for (const Slot slot : body_.outputs) results.push_back(get(slot));
    return results;
  }

  Builder& builder() override { return tracing_.b; }

  Value get(Slot slot) override {
    if (values_[slot]) return values_[slot];
    if (!body_.constants[slot]) invalid("a tensor is read before it has a value");
    return values_[slot] = builder().constant(body_.constants[slot]);
  }

  void set(Slot slot, Value value) override { values_[slot] = value; }

  Tensor known(Slot slot) override {
    if (!get(slot).is_constant()) {
      unsupported("its operand ", quote(tracing_.importer.name_of(function_, slot)),
                  " must be a constant, but is computed at run time");
    }
    return get(slot).constant().tensor();
  }

  Host& interpret() override {
    unsupported("its steps or its shapes are decided at run time, and an export is one fixed graph");
  }
  bool is_interpreted(Slot /*slot*/) override { return false; }

  Values call(size_t function, const Values& arguments) override {
    return TraceScope(tracing_, function, depth_ + 1).lower(arguments);
  }

  size_t variable(const std::string& /*name*/, const Tensor& /*first*/) override { return 0; }
  Value load(size_t /*variable*/) override { refuse_state(); }
  void store(size_t /*variable*/, Value /*value*/) override { refuse_state(); }

 private:
  bool try_to_lower(size_t instruction) {
    if (++tracing_.instructions > kMaxOperators)
      fail(ErrorCode::kLimitExceeded, "The model is over the limit of ", kMaxOperators, " operators");
    const std::string label = tracing_.importer.label(function_, instruction);
    builder().set_label(label);
    bool is_done = false;
    try {
      tracing_.obstacles.attempt(label, [&] {
        tracing_.importer.lower(function_, instruction, *this);
        is_done = true;
      });
    } catch (const Error& error) {
      // After an obstacle, shapes are only what the file declares, and need not fit together.
      if (tracing_.obstacles.empty() || error.code() == ErrorCode::kLimitExceeded) throw;
    }
    return is_done;
  }

  void skip(const Instruction& instruction) {
    for (const Slot slot : instruction.reads) {
      if (values_[slot]) tracing_.loose_ends.push_back(values_[slot]);
    }
    for (const Slot slot : instruction.writes) set(slot, builder().input(body_.constants[slot].type));
  }

  Tracing& tracing_;
  size_t function_;
  const Function& body_;
  int depth_;
  Values values_;
};

}  // namespace

Graph trace(const Importer& importer, const Signature& signature, const std::vector<Shape>& shapes,
            Obstacles& obstacles) {
  Tracing tracing{importer, obstacles};
  Values arguments(importer.program().functions[signature.function].inputs.size());
  for (size_t i = 0; i < shapes.size(); ++i)
    arguments[signature.inputs[i].position] = tracing.b.input({signature.inputs[i].type.element, shapes[i]});
  const Values results = TraceScope(tracing, signature.function, 0).lower(arguments);
  Values outputs;
  for (const Port& port : signature.outputs) {
    const Value output = outputs.emplace_back(results[port.position]);
    if (output.dtype() != port.type.dtype())
      invalid("the output ", quote(port.name), " is declared as ", port.type.dtype(), ", but is ", output.type());
  }
  outputs.insert(outputs.end(), tracing.loose_ends.begin(), tracing.loose_ends.end());
  return std::move(tracing.b).finish(outputs);
}

}  // namespace tensorlane::tosa
