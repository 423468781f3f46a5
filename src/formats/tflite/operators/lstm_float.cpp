// The LSTM of float activations. Its weights may be quantized.
#include "formats/tflite/operators/lstm_cell.h"
#include "formats/tflite/operators/recurrence.h"
#include "formats/tflite/operators/weights.h"
#include "ops/composites.h"
#include "ops/scan.h"

namespace tensorlane::tflite {
namespace {

Value clip(Builder& b, Value x, float limit) { return limit > 0 ? b.clamp(x, {-limit, limit}) : x; }

// Adds to a gate's sum what the states give.
Value finish_sum(ScanStep& step, const LstmGate& gate, Value sum, Value memory, bool asymmetric) {
  Builder& b = step.b;
  const Value output = step.states[0];
  const auto scaled = [&](Value x, Value factors) {
    return b.mul(x, b.dequantize(weights_for(b, x, step.use(factors))));
  };
  // The recurrent weights may be a diagonal.
  sum = b.add(sum, gate.recurrent.rank() == 1 ? scaled(output, gate.recurrent)
                                              : project(b, output, step.use(gate.recurrent), {}, asymmetric));
  if (gate.peephole) sum = b.add(sum, scaled(memory, gate.peephole));
  return gate.norm ? layer_norm(b, sum, step.use(gate.norm), step.use(gate.bias), {1}, 1e-8) : sum;
}

}  // namespace

// What the input gives to each gate is computed for all the steps at once.
Values float_lstm(Builder& b, const LstmCell& cell, Value x, Value auxiliary) {
  x.require_dtype(DType::kFloat32);
  Values sums;
  for (const LstmGate& gate : cell.gates) {
    if (!gate.weights) continue;
    sums.push_back(project_sequence(b, x, gate.weights, gate.norm ? Value() : gate.bias, cell.asymmetric));
    if (auxiliary)
      sums.back() = b.add(sums.back(), project_sequence(b, auxiliary, gate.auxiliary, {}, cell.asymmetric));
  }
  return scan(b, sums, cell.states, [&](ScanStep& step) -> Values {
    Builder& s = step.b;
    const auto sum = [&](size_t g, Value memory) {
      return finish_sum(step, cell.gates[g], step.items[g + sums.size() - 4], memory, cell.asymmetric);
    };
    const Value before = step.states[1];
    const Value kept = s.unary(UnaryOp::kSigmoid, sum(kForgetGate, before));
    const Value taken =
        sums.size() == 4 ? s.unary(UnaryOp::kSigmoid, sum(kInputGate, before)) : s.sub(s.scalar(1), kept);
    const Value fresh = activate(s, sum(kCellGate, before), cell.activation);
    const Value memory = clip(s, s.add(s.mul(kept, before), s.mul(taken, fresh)), cell.cell_clip);
    const Value hidden =
        s.mul(s.unary(UnaryOp::kSigmoid, sum(kOutputGate, memory)), activate(s, memory, cell.activation));
    if (!cell.projection) return {hidden, memory};
    const Value projected =
        project(s, hidden, step.use(cell.projection), step.use(cell.projection_bias), cell.asymmetric);
    return {clip(s, projected, cell.projection_clip), memory};
  });
}

}  // namespace tensorlane::tflite
