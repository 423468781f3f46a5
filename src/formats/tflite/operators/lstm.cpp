#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/lstm_cell.h"
#include "formats/tflite/operators/recurrence.h"
#include "formats/tflite/operators/weights.h"

namespace tensorlane::tflite {
namespace {

// Where a direction's groups of operands start among the operator's inputs. 0 is nowhere.
struct Positions {
  size_t weights;
  size_t states;
  size_t norms;
  size_t auxiliary;
};

void read_operands(Builder& b, const Operator& op, const Positions& at, int64_t batch, LstmCell& cell) {
  const int64_t cells = op.input(at.weights + kOutputGate).dim(0);
  const auto vector = [&](size_t i) { return op.has_input(i) ? op.input(i).require_shape({cells}) : Value(); };
  for (size_t g = op.has_input(at.weights) ? kInputGate : kForgetGate; g < 4; ++g) {
    cell.gates[g] = {op.input(at.weights + g),
                     op.input(at.weights + 4 + g),
                     at.auxiliary > 0 ? op.input(at.auxiliary + g) : Value(),
                     g == kCellGate ? Value() : vector(at.weights + 8 + std::min<size_t>(g, 2)),
                     vector(at.weights + 11 + g),
                     at.norms > 0 ? vector(at.norms + g) : Value()};
  }
  cell.projection = op.optional_input(at.weights + 15);
  const int64_t outputs = cell.projection ? cell.projection.dim(0) : cells;
  if (cell.projection && op.has_input(at.weights + 16))
    cell.projection_bias = op.input(at.weights + 16).require_shape({outputs});
  cell.states = {b.reshape(op.input(at.states), {batch, outputs}), b.reshape(op.input(at.states + 1), {batch, cells})};
}

template <class Options>
Direction full_cell(Builder& b, const Operator& op) {
  return [&b, &op](Value x, Value auxiliary, bool is_backward) {
    const auto& options = op.options<Options>();
    LstmCell cell{.activation = options.fused_activation_function(),
                  .cell_clip = options.cell_clip(),
                  .projection_clip = options.proj_clip(),
                  .asymmetric = options.asymmetric_quantize_inputs()};
    Positions at{1, 18, 20, 0};
    if (std::is_same_v<Options, fb::BidirectionalSequenceLSTMOptions>)
      at = is_backward ? Positions{18, 37, 0, 44} : Positions{1, 35, 0, 40};
    if (!auxiliary) at.auxiliary = 0;
    read_operands(b, op, at, x.dim(1), cell);
    const Values results =
        x.element().is_quantized() && !auxiliary ? integer_lstm(b, cell, x, op) : float_lstm(b, cell, x, auxiliary);
    op.update(at.states, results[1]);
    op.update(at.states + 1, results[2]);
    return results[0];
  };
}

// One matrix makes all the gates, in the order input, cell, forget, output. The last two outputs are its scratch space.
Values basic_lstm(Builder& b, const Operator& op) {
  const Value memory = op.input(4);
  const int64_t cells = memory.dim(-1);
  const Value both =
      b.concat({op.input(0), b.reinterpret(op.input(1).require_shape(memory.shape()), op.input(0).element())}, -1);
  const bool integer = both.element().is_quantized();
  const Value weights = op.input(2).require_shape({4 * cells, both.dim(-1)});
  const Value sums =
      integer ? basic_integer_sums(b, both, weights, op.input(3)) : project(b, both, weights, op.input(3), false);
  Values gates;
  for (const int64_t g : {0, 2, 1, 3})
    gates.push_back(b.slice_axis(sums, -1, g * cells, cells).require_shape(memory.shape()));

  Values states;
  if (integer) {
    states = basic_integer_step(b, gates, memory, op.declared_output().element);
  } else {
    states = lstm_step(b, {.gates = {{{gates[0]}, {gates[1]}, {gates[2]}, {gates[3]}}}}, memory, usual_activation);
  }
  op.update(1, states[0]);
  op.update(4, states[1]);
  return {states[0], states[1], both, sums};
}

Values lstm(Builder& b, const Operator& op) {
  if (op.options<fb::LSTMOptions>().kernel_type() == fb::LSTMKernelType::BASIC) return basic_lstm(b, op);
  return {run_step(b, op, full_cell<fb::LSTMOptions>(b, op))};
}

Value sequence_lstm(Builder& b, const Operator& op) {
  using Options = fb::UnidirectionalSequenceLSTMOptions;
  return run_forward(b, op, op.options<Options>().time_major(), full_cell<Options>(b, op));
}

Values bidirectional_lstm(Builder& b, const Operator& op) {
  using Options = fb::BidirectionalSequenceLSTMOptions;
  const auto& options = op.options<Options>();
  return run_both_ways(b, op, {options.time_major(), options.merge_outputs(), op.optional_input(39), op.has_input(41)},
                       full_cell<Options>(b, op));
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::BIDIRECTIONAL_SEQUENCE_LSTM, bidirectional_lstm},
    {Code::LSTM, lstm},
    {Code::UNIDIRECTIONAL_SEQUENCE_LSTM, sequence_lstm},
});

}  // namespace

Family lstm_operators() { return kOperators; }

}  // namespace tensorlane::tflite
