#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {
namespace {

bool is_true(const Tensor& condition) {
  if (condition.dtype() != DType::kBool || condition.count() != 1) invalid("a condition cannot be ", condition.type);
  return condition.bytes.as<uint8_t>()[0] != 0;
}

Values branch(Builder& /*b*/, const Operator& op) {
  const auto& options = op.options<fb::IfOptions>();
  op.interpret_unless_constant({0});
  const Values inputs = op.inputs();
  const int32_t taken = is_true(op.known(0)) ? options.then_subgraph_index() : options.else_subgraph_index();
  return op.scope().call(taken, {inputs.begin() + 1, inputs.end()});
}

// What the loop carries is never a constant to its body, which is thus compiled once for each set of shapes.
Values loop(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::WhileOptions>();
  Host& host = op.scope().interpret();
  std::vector<Tensor> carried;
  for (size_t i = 0; i < op.input_count(); ++i) carried.push_back(op.known(i));
  for (;;) {
    const std::vector<Tensor> condition = host.call(options.cond_subgraph_index(), carried);
    if (condition.size() != 1) invalid("the condition has ", condition.size(), " results");
    if (!is_true(condition[0])) break;
    carried = host.call(options.body_subgraph_index(), carried);
  }
  Values results;
  for (const Tensor& tensor : carried) results.push_back(b.constant(tensor));
  return results;
}

// Its subgraph is one of the program's initializers.
Values call_once(Builder& /*b*/, const Operator& /*op*/) { return {}; }

Values composite(Builder& /*b*/, const Operator& op) {
  return op.scope().call(op.options<fb::StableHLOCompositeOptions>().decomposition_subgraph_index(), op.inputs());
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::CALL_ONCE, call_once},
    {Code::IF, branch},
    {Code::STABLEHLO_COMPOSITE, composite},
    {Code::WHILE, loop},
});

}  // namespace

Family control_flow_operators() { return kOperators; }

}  // namespace tensorlane::tflite
