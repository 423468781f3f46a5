// One step of an LSTM or a GRU. The caller applies the weights, which formats lay out and quantize in their own ways.
#pragma once

#include <array>
#include <functional>

#include "graph/builder.h"

namespace tensorlane {

// Where a cell applies an activation. The usual ones are the sigmoid for gates, and tanh for the others.
enum class CellPart : uint8_t { kGate, kCandidate, kOutput };
using CellActivation = std::function<Value(Builder& b, CellPart part, Value x)>;

Value usual_activation(Builder& b, CellPart part, Value x);

// Adds two values, either of which may be omitted.
Value add_optional(Builder& b, Value x, Value y);

enum LstmGateIndex : uint8_t { kInputGate, kForgetGate, kCellGate, kOutputGate };

struct LstmStep {
  struct Gate {
    // What the input, the hidden state and the biases add up to. If the input gate or the forget gate has none, it is
    // one less the other.
    Value sum{};
    // These are optional. The peephole multiplies the cell state, and the other two are those of a layer norm.
    Value peephole{};
    Value norm_scale{};
    Value norm_bias{};
  };

  // The gates are indexed by LstmGateIndex.
  std::array<Gate, 4> gates{};
  // Whether the output gate's peephole sees the cell state after this step, as in TFLite and ONNX. In WebNN it sees the
  // one before.
  bool peeps_at_new_cell = true;
  // The new cell state is clamped to these.
  Bounds bounds{};
  double norm_epsilon = 0;
};

// Gives the next hidden state and the next cell state.
Values lstm_step(Builder& b, const LstmStep& step, Value cell, const CellActivation& activate);

struct GruStep {
  struct Gate {
    // The input and the hidden state, each times its weights.
    Value input{};
    Value recurrent{};
    // These are optional.
    Value bias{};
    Value recurrent_bias{};
  };

  Gate update{};
  Gate reset{};
  Gate candidate{};
  // If the candidate has no recurrent product, the hidden state is reset first, and then multiplied by these [units,
  // units].
  Value candidate_weights{};
};

// Gives the next hidden state.
Value gru_step(Builder& b, const GruStep& step, Value hidden, const CellActivation& activate);

}  // namespace tensorlane
