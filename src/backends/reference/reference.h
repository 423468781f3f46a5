// Plain loops for every node and type. They fold constants, check the other backends, and are the CPU's last resort.
#pragma once

#include <memory>
#include <span>

#include "backends/backend.h"

namespace tensorlane::reference {

// An Evaluator: fills `outputs`, which are allocated already.
void evaluate(const Op& op, Bounds bounds, std::span<const Tensor> inputs, std::span<const Tensor> outputs);

// Runs a graph node by node, just as it was built.
std::unique_ptr<Backend> make_backend();

}  // namespace tensorlane::reference
