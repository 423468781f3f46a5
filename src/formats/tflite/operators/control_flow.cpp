#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {
namespace {

Values branch(Builder& /*b*/, const Operator& op) {
  const auto& options = op.options<fb::IfOptions>();
  op.interpret_unless_constant({0});
  const Values inputs = op.inputs();
  const int32_t taken = read_condition(op.known(0)) ? options.then_subgraph_index() : options.else_subgraph_index();
  return op.scope().call(taken, {inputs.begin() + 1, inputs.end()});
}

// An index that is out of range takes the last branch.
Values numbered_branch(Builder& /*b*/, const Operator& op) {
  const Ints branches = ints_of(op.options<fb::StablehloCaseOptions>().branch_subgraph_indices());
  if (branches.empty()) malformed("it has no branches");
  op.interpret_unless_constant({0});
  const Values inputs = op.inputs();
  const int64_t index = op.integer(0);
  return op.scope().call(index >= 0 && index < std::ssize(branches) ? branches[index] : branches.back(),
                         {inputs.begin() + 1, inputs.end()});
}

Values loop(Builder& /*b*/, const Operator& op) {
  const auto& options = op.options<fb::WhileOptions>();
  return op.scope().loop(options.cond_subgraph_index(), options.body_subgraph_index(), op.inputs());
}

// CALL_ONCE does nothing here, since its subgraph is one of the program's initializers.
Values call_once(Builder& /*b*/, const Operator& /*op*/) { return {}; }

Values composite(Builder& /*b*/, const Operator& op) {
  return op.scope().call(op.options<fb::StableHLOCompositeOptions>().decomposition_subgraph_index(), op.inputs());
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::CALL_ONCE, call_once},
    Lowering(Code::IF, branch).with_lists(),
    Lowering(Code::STABLEHLO_CASE, numbered_branch).with_lists(),
    Lowering(Code::STABLEHLO_COMPOSITE, composite).with_lists(),
    Lowering(Code::WHILE, loop).with_lists(),
});

}  // namespace

Family control_flow_operators() { return kOperators; }

}  // namespace tensorlane::tflite
