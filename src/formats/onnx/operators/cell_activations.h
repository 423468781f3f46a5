// The activations that a recurrent layer names in its attributes.
#pragma once

#include <array>

#include "formats/onnx/operator.h"

namespace tensorlane::onnx {

struct NamedActivation {
  enum Kind : uint8_t {
    kSigmoid,
    kTanh,
    kRelu,
    kSoftsign,
    kSoftplus,
    kLeaky,
    kThresholded,
    kElu,
    kAffine,
    kScaled,
    kHard
  };

  Value apply(Builder& b, Value x) const;

  Kind kind;
  const char* name;
  // The kinds from kLeaky on take an alpha, and those from kAffine on a beta too.
  float alpha = 1;
  float beta = 0;
};

// Each direction has `count` activations: one for an RNN, two for a GRU and three for an LSTM.
std::array<NamedActivation, 6> read_activations(const Operator& op, size_t count, size_t directions);

}  // namespace tensorlane::onnx
