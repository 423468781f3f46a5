#include "export/tosa/trace.h"

#include "passes/integer_skipping.h"
#include "runtime/inlining.h"
#include "runtime/stage.h"

namespace tensorlane::tosa {
namespace {

[[noreturn]] void refuse_state() { unsupported("it keeps state from run to run, which an export does not"); }

[[noreturn]] void refuse_steps() {
  unsupported("its steps or its shapes are decided at run time, and an export is one fixed graph");
}

// Ends the lowering of an instruction that reads a value whose type is unknown.
struct UnknownType {};

struct Tracing {
  const Importer& importer;
  Obstacles& obstacles;
  bool declares_types;
  Builder b = make_builder(true);
  // The values that the failed instructions would have read.
  Values loose_ends{};
  // This stands for every value whose type is unknown.
  Value unknown{};
  size_t instructions = 0;
};

class TraceScope : public InlineScope {
 public:
  TraceScope(Tracing& tracing, size_t function, int depth)
      : InlineScope(tracing.importer.program(), function, depth), tracing_(tracing) {}

  Builder& builder() override { return tracing_.b; }

  Value get(Slot slot) override {
    const Value value = InlineScope::get(slot);
    if (is_lowering_ && value == tracing_.unknown) throw UnknownType();
    return value;
  }

  Tensor known(Slot slot) override {
    if (!get(slot).is_constant()) {
      unsupported("its operand ", quote(tracing_.importer.name_of(function(), slot)),
                  " must be a constant, but is computed at run time");
    }
    return get(slot).constant().tensor();
  }

  Host& interpret() override { refuse_steps(); }

  Values call(size_t function, const Values& arguments) override {
    return TraceScope(tracing_, function, depth() + 1).lower(arguments);
  }

  Values loop(size_t /*condition*/, size_t /*body*/, const Values& /*carried*/) override { refuse_steps(); }

  size_t variable(const std::string& /*name*/, const FirstValue& /*first*/) override { return 0; }
  Value load(size_t /*variable*/) override { refuse_state(); }
  void store(size_t /*variable*/, Value /*value*/) override { refuse_state(); }

 private:
  void lower_instruction(size_t instruction) override {
    is_lowering_ = true;
    if (!try_to_lower(instruction)) skip(body().instructions[instruction]);
    is_lowering_ = false;
  }

  bool try_to_lower(size_t instruction) {
    count_instruction(tracing_.instructions);
    const std::string label = tracing_.importer.label(function(), instruction);
    builder().set_label(label);
    bool is_done = false;
    try {
      tracing_.obstacles.attempt(label, [&] {
        tracing_.importer.lower(function(), instruction, *this);
        is_done = true;
      });
    } catch (const UnknownType&) {
      return false;
    } catch (const Error& error) {
      // After an obstacle, shapes are only what the file declares, and need not fit together.
      if (tracing_.obstacles.empty() || error.code() == ErrorCode::kLimitExceeded) throw;
    }
    return is_done;
  }

  void skip(const Instruction& instruction) {
    for (const Slot slot : instruction.reads) {
      if (held(slot)) tracing_.loose_ends.push_back(held(slot));
    }
    if (!tracing_.declares_types && !tracing_.unknown) tracing_.unknown = builder().input({DType::kFloat32, {}});
    for (const Slot slot : instruction.writes)
      set(slot, tracing_.declares_types ? builder().input(body().constants[slot].type) : tracing_.unknown);
  }

  Tracing& tracing_;
  bool is_lowering_ = false;
};

}  // namespace

Graph trace(const Importer& importer, const Signature& signature, const std::vector<Shape>& shapes, bool declares_types,
            Obstacles& obstacles) {
  Tracing tracing{importer, obstacles, declares_types};
  Values arguments(importer.program().functions[signature.function].inputs.size());
  for (size_t i = 0; i < shapes.size(); ++i)
    arguments[signature.inputs[i].position] = tracing.b.input({signature.inputs[i].type.element, shapes[i]});
  const Values results = TraceScope(tracing, signature.function, 0).lower(arguments);
  Values outputs;
  for (const Port& port : signature.outputs) {
    const Value result = results[port.position];
    const Value output = outputs.emplace_back(result == tracing.unknown ? tracing.b.input(port.type) : result);
    if (output.dtype() != port.type.dtype())
      malformed("the output ", quote(port.name), " is declared as ", port.type.dtype(), ", but is ", output.type());
  }
  outputs.insert(outputs.end(), tracing.loose_ends.begin(), tracing.loose_ends.end());
  const Evaluator evaluator = tracing.b.evaluator();
  Graph graph = std::move(tracing.b).finish(outputs);
  // TOSA has no float64, in which long sums of bytes are lowered.
  skip_integers(graph, evaluator);
  return graph;
}

}  // namespace tensorlane::tosa
