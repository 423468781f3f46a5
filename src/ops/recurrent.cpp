#include "ops/recurrent.h"

#include "ops/norms.h"

namespace tensorlane {

Value usual_activation(Builder& b, CellPart part, Value x) {
  return b.unary(part == CellPart::kGate ? UnaryOp::kSigmoid : UnaryOp::kTanh, x);
}

Value add_optional(Builder& b, Value x, Value y) {
  if (x && y) return b.add(x, y);
  return x ? x : y;
}

Values lstm_step(Builder& b, const LstmStep& step, Value cell, const CellActivation& activate) {
  const auto open = [&](LstmGateIndex index, Value seen) {
    const LstmStep::Gate& gate = step.gates[index];
    Value sum = gate.peephole ? b.add(gate.sum, b.mul(seen, gate.peephole)) : gate.sum;
    if (gate.norm_scale)
      sum = normalize(b, NormOp::kLayer, sum, gate.norm_scale, gate.norm_bias, {-1}, step.norm_epsilon);
    return activate(b, index == kCellGate ? CellPart::kCandidate : CellPart::kGate, sum);
  };
  const auto rest_of = [&](Value share) { return b.sub(b.scalar(1), share); };
  Value taken = step.gates[kInputGate].sum ? open(kInputGate, cell) : Value();
  const Value kept = step.gates[kForgetGate].sum ? open(kForgetGate, cell) : rest_of(taken);
  if (!taken) taken = rest_of(kept);
  const Value fresh = b.mul(taken, open(kCellGate, cell));
  const Value next = b.clamp(b.add(b.mul(kept, cell), fresh), step.bounds);
  const Value shown = activate(b, CellPart::kOutput, next);
  return {b.mul(open(kOutputGate, step.peeps_at_new_cell ? next : cell), shown), next};
}

// Terms are added in the order of WebNN's specification, whose conformance cases allow little rounding.
Value gru_step(Builder& b, const GruStep& step, Value hidden, const CellActivation& activate) {
  const auto total = [&](const GruStep::Gate& gate, Value recurrent) {
    const Value products = b.add(gate.input, recurrent);
    return add_optional(b, products, add_optional(b, gate.bias, gate.recurrent_bias));
  };
  const Value update = activate(b, CellPart::kGate, total(step.update, step.update.recurrent));
  const Value reset = activate(b, CellPart::kGate, total(step.reset, step.reset.recurrent));
  const GruStep::Gate& gate = step.candidate;
  const Value sum = gate.recurrent ? total({.input = gate.input, .bias = gate.bias},
                                           b.mul(reset, add_optional(b, gate.recurrent, gate.recurrent_bias)))
                                   : total(gate, b.matmul(b.mul(reset, hidden), step.candidate_weights, {}, {true}));
  const Value candidate = activate(b, CellPart::kCandidate, sum);
  const Value fresh = b.mul(candidate, b.sub(b.scalar(1), update));
  return b.add(b.mul(update, hidden), fresh);
}

}  // namespace tensorlane
