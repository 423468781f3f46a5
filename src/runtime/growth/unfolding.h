// A lowering folds all that follows from shapes, such as a causal mask, into constants. This turns the constants that
// depend on a sequence's length back into the nodes that they came from.
#pragma once

#include <vector>

#include "runtime/growth/family.h"

namespace tensorlane {

// What a lowering leaves if its builder keeps the folded nodes.
struct Trace {
  Graph graph;
  // The builder's `quantized_forms`.
  std::vector<ConstantTensor> forms;
  // The values that `Scope::known` has given, as sizes or positions.
  Values known;
  // The operands of each instruction that made an opaque node or a loop, which may have captured anything about them.
  Values captured;
};

// An input that the file does not have: a constant, or whole numbers that follow from the step.
struct Supply {
  Tensor at(int64_t step) const;
  bool operator==(const Supply&) const = default;

  // The type at step 0, and the change of each size in a step.
  TensorType type;
  Ints size_slopes;
  std::shared_ptr<const Constant> constant{};
  // The elements at step 0, and their changes. Without them, each element is its index times `stride`.
  Ints firsts{};
  Ints slopes{};
  int64_t stride = 0;
};

struct Unfolded {
  // They are optimized. Their inputs are those of the traces, and then one for each supply.
  Probes<Graph> graphs;
  std::vector<Supply> supplies;
};

// Gives nothing unless the lowering would have built the same at every step up to the last.
std::optional<Unfolded> unfold(const Probes<Trace>& traces, int64_t last_step);

}  // namespace tensorlane
