// Products of tensors that are both computed in a run. The right one is packed as it is used.
#pragma once

#include "backends/cpu/kernel.h"
#include "backends/reference/loop_nest.h"

namespace tensorlane::cpu {

// Finds each operand's matrix for each matrix of a node's output. The axes before the last two broadcast.
class Matrices {
 public:
  explicit Matrices(const Node& node);

  size_t count() const { return count_; }
  // Gives the number of each input's matrix.
  reference::Offsets operands_of(size_t matrix) const;

 private:
  size_t count_;
  reference::LoopNest nest_;
};

// Whether the node is a product of quantized bytes whose right operand is not a constant matrix. Its kernel needs that
// operand transposed.
bool is_byte_product(const Node& node);

}  // namespace tensorlane::cpu
