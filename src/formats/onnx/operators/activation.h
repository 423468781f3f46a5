// The activations that other operators can have within them.
#pragma once

#include <span>

#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

// Applies an activation by its operator's name: Relu, LeakyRelu, Clip, Elu, Selu, HardSigmoid, HardSwish, Sigmoid,
// Tanh, Softplus, Softsign or ThresholdedRelu. Parameters that are left out have their defaults. Any other name is
// refused.
Value activate(Builder& b, Value x, std::string_view name, std::span<const double> parameters = {});

// Computes x * sigmoid(alpha * x).
Value swish(Builder& b, Value x, double alpha);

Value softmax_along(Builder& b, Value x, int64_t axis);
Value log_softmax_along(Builder& b, Value x, int64_t axis);

}  // namespace tensorlane::onnx
