// What the recurrent operators share.
#pragma once

#include <functional>

#include "formats/tflite/operator.h"

namespace tensorlane::tflite {

// Applies any activation, even one that is not a clamp.
Value activate(Builder& b, Value x, Activation activation);

// Applies the dense layer `project` to each step of a [time, batch, depth] sequence.
Value project_sequence(Builder& b, Value sequence, Value weights, Value bias, bool asymmetric);

// One direction of a layer, which gives the outputs for a [time, batch, depth] sequence and perhaps an auxiliary one.
using Direction = std::function<Value(Value x, Value auxiliary, bool is_backward)>;

Value run_step(Builder& b, const Operator& op, const Direction& direction);
Value run_forward(Builder& b, const Operator& op, bool time_major, const Direction& direction);

struct BothWays {
  bool time_major;
  bool merge_outputs;
  Value auxiliary;
  // Without weights, the auxiliary input is what the backward direction reads.
  bool has_auxiliary_weights;
};

Values run_both_ways(Builder& b, const Operator& op, const BothWays& layout, const Direction& direction);

}  // namespace tensorlane::tflite
