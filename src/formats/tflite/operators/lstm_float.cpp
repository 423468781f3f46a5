// The LSTM of float activations. Its weights may be quantized.
#include "formats/tflite/operators/lstm_cell.h"
#include "formats/tflite/operators/recurrence.h"
#include "formats/tflite/operators/weights.h"
#include "ops/scan.h"

namespace tensorlane::tflite {
namespace {

Bounds clip_bounds(float limit) { return limit > 0 ? Bounds{-limit, limit} : Bounds{}; }

// Adds what the hidden state gives to `sum`, which is what the input gave.
LstmStep::Gate gate_terms(ScanStep& step, const LstmGate& gate, Value sum, bool asymmetric) {
  Builder& b = step.b;
  const Value output = step.states[0];
  const auto factors = [&](Value weights) { return b.dequantize(weights_for(b, output, step.use(weights))); };
  // The recurrent weights may be a diagonal.
  const Value recurrent = gate.recurrent.rank() == 1 ? b.mul(output, factors(gate.recurrent))
                                                     : project(b, output, step.use(gate.recurrent), {}, asymmetric);
  return {b.add(sum, recurrent), gate.peephole ? factors(gate.peephole) : Value(), step.use(gate.norm),
          gate.norm ? step.use(gate.bias) : Value()};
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
    LstmStep terms{.bounds = clip_bounds(cell.cell_clip), .norm_epsilon = 1e-8};
    const size_t first = 4 - sums.size();
    for (size_t g = first; g < 4; ++g)
      terms.gates[g] = gate_terms(step, cell.gates[g], step.items[g - first], cell.asymmetric);
    Values states = lstm_step(s, terms, step.states[1], [&](Builder& builder, CellPart part, Value sum) {
      return part == CellPart::kGate ? usual_activation(builder, part, sum) : activate(builder, sum, cell.activation);
    });
    if (!cell.projection) return states;
    const Value projected =
        project(s, states[0], step.use(cell.projection), step.use(cell.projection_bias), cell.asymmetric);
    return {s.clamp(projected, clip_bounds(cell.projection_clip)), states[1]};
  });
}

}  // namespace tensorlane::tflite
