// Plain loops for every node and type. They fold constants, check the other backends, and are the CPU's last resort.
#pragma once

#include <memory>
#include <span>

#include "backends/backend.h"
#include "graph/builder.h"

namespace tensorlane::reference {

// An Evaluator that fills `outputs`, which must be allocated already.
void evaluate(const Op& op, Bounds bounds, std::span<const Tensor> inputs, std::span<const Tensor> outputs);

// Like `evaluate`, but a quantized node gives what TFLite's reference kernel does, rather than the value nearest to the
// real result.
void evaluate_exactly(const Op& op, Bounds bounds, Tensors inputs, Tensors outputs);

// Whether the kernel follows an approximation of TFLite's, so that computing in float would give another result.
bool is_approximated(const Op& op, const TensorType& input, const TensorType& output);

// The tables of the int16 softmax: 513 points of exp(x) from -10 to 0, and of 1 / (1 + x) from 0 to 1.
struct SoftmaxTables {
  std::span<const int32_t> exp;
  std::span<const int32_t> reciprocal;
};
SoftmaxTables int16_softmax_tables();

// Makes a backend that runs a graph node by node, just as it was built.
std::unique_ptr<Backend> make_backend(Evaluator evaluator = evaluate);

}  // namespace tensorlane::reference
