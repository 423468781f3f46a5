#pragma once

#include <functional>

#include "formats/onnx/operator.h"

namespace tensorlane::onnx {

// Where a product is built: in the stage's graph, or in the step of a loop.
struct Place {
  Builder& b;
  // Makes a value of the stage's graph available to `b`.
  std::function<Value(Value)> use;
};

// Multiplies [rows, depth] by one direction's weights, which are the operator's input 1 or 2. Gives [rows, gates *
// units]. It may prepare the weights with the stage's builder.
using WeightProduct = std::function<Value(const Place& place, Value x, size_t input, int64_t direction)>;

// Lowers a node with the attributes, the outputs and the first eight inputs that LSTM has.
Values lstm(Builder& b, const Operator& op, int64_t units, const WeightProduct& multiply);

}  // namespace tensorlane::onnx
