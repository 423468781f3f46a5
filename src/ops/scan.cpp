#include "ops/scan.h"

#include "base/error.h"

namespace tensorlane {

Value ScanStep::use(Value outer) {
  if (!outer) return outer;
  if (outer.is_constant()) return b.constant(outer.constant());
  inputs_.push_back(outer);
  return b.input(outer.type());
}

Values scan(Builder& b, const Values& sequences, const Values& states, const std::function<Values(ScanStep&)>& step) {
  const int64_t steps = sequences.front().dim(0);
  Values inputs = sequences;
  ScanStep body(b, inputs);
  for (const Value sequence : sequences) {
    if (sequence.dim(0) != steps) invalid("the sequences ", sequences[0].shape(), " and ", sequence.shape(), " differ");
    body.items.push_back(body.b.input({sequence.element(), axes_between(sequence.shape(), 1)}));
  }
  std::vector<TensorType> types{{states.front().element(), joined({steps}, states.front().shape())}};
  for (const Value state : states) {
    inputs.push_back(state);
    types.push_back(state.type());
    body.states.push_back(body.b.input(state.type()));
  }
  Values next = step(body);
  for (size_t i = 0; i < states.size(); ++i) {
    if (next[i].type() != states[i].type()) invalid("the state ", states[i].type(), " cannot become ", next[i].type());
  }
  next.resize(states.size());
  next.insert(next.begin(), Value(next.front()));
  if (steps > 0)
    return b.emit(Scan{std::make_shared<Graph>(std::move(body.b).finish(next)), sequences.size(), 1}, inputs, types);
  Values results = states;
  results.insert(results.begin(), b.zeros(types[0]));
  return results;
}

}  // namespace tensorlane
