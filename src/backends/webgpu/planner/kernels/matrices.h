// A product or a convolution, seen as a batch of products of two matrices. No matrix is ever made.
#pragma once

#include <functional>

#include "backends/webgpu/planner/shader.h"

namespace tensorlane::webgpu {

struct Matrices {
  int64_t batches;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  // These give the position of an element in each operand. Where the condition fails, the element is 0.
  std::function<Guarded(const Index& batch, const Index& row, const Index& step)> left;
  std::function<Guarded(const Index& batch, const Index& step, const Index& column)> right;
  // Gives the row of the node's result, seen as rows of `columns`. Where the condition fails, there is none.
  std::function<Guarded(const Index& batch, const Index& row)> result;
};

// The functions write to the shader.
Matrices matrices_of(Shader& shader, const Node& node);

}  // namespace tensorlane::webgpu
