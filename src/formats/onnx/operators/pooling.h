#pragma once

#include "formats/onnx/operator.h"

namespace tensorlane::onnx {

// Averages [batch, channels, ...] with the attributes that AveragePool has. The input and the result may be quantized.
Value average_pool(Builder& b, const Operator& op, Value x, const Result& result = {});

// Reduces all the axes after the channels, and keeps them.
Value global_pool(Builder& b, ReduceOp reduction, Value x, const Result& result = {});

}  // namespace tensorlane::onnx
