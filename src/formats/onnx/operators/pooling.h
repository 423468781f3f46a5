#pragma once

#include "formats/onnx/operator.h"

namespace tensorlane::onnx {

// Averages [batch, channels, ...] with the attributes that AveragePool has.
Value average_pool(Builder& b, const Operator& op, Value x);

// Reduces all the axes after the channels, and keeps them.
Value global_pool(Builder& b, ReduceOp reduction, Value x);

}  // namespace tensorlane::onnx
