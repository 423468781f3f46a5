// The operands of one direction of an LSTM, and its step in float and in integers.
#pragma once

#include <array>

#include "formats/tflite/operator.h"
#include "ops/recurrent.h"

namespace tensorlane::tflite {

// Any of these may be omitted, apart from the first two. Without an input gate, one less the forget gate serves.
struct LstmGate {
  Value weights;
  Value recurrent;
  Value auxiliary;
  Value peephole;
  Value bias;
  Value norm;
};

struct LstmCell {
  std::array<LstmGate, 4> gates{};
  Value projection{};
  Value projection_bias{};
  // The output and the cell, each [batch, size].
  Values states{};
  Activation activation;
  float cell_clip;
  float projection_clip;
  bool asymmetric;
};

// Each takes a [time, batch, depth] sequence, and gives the results of a Scan over the cell's states.
Values float_lstm(Builder& b, const LstmCell& cell, Value x, Value auxiliary);
Values integer_lstm(Builder& b, const LstmCell& cell, Value x, const Operator& op);

// The basic kernel in uint8: its gates' int16 sums, and from those the new output and cell.
Value basic_integer_sums(Builder& b, Value x, Value weights, Value bias);
Values basic_integer_step(Builder& b, const Values& gates, Value cell, const ElementType& output);

}  // namespace tensorlane::tflite
