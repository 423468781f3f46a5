// The expressions of the nodes that compute each element from the same element of their operands.
#pragma once

#include <span>

#include "backends/webgpu/planner/shader.h"

namespace tensorlane::webgpu {

// Takes a Unary, Binary, Convert or Select node, with the names of its operands.
Term compute_element(Shader& shader, const Node& node, std::span<const Term> operands);

// One step of a reduction. As on the CPU, a maximum or a minimum passes over NaN.
Term accumulate(ReduceOp op, DType dtype, const Term& total, const Term& x);

}  // namespace tensorlane::webgpu
