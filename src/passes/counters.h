// Works out ahead what a loop's counters do.
#pragma once

#include <string>
#include <vector>

#include "graph/builder.h"

namespace tensorlane {

// The small values of a loop's step that follow from constants alone: its counters, and the indices and the condition
// that it makes of them.
class Counters {
 public:
  // `step` is the graph of a LoopStep, and `firsts` has the first value of each input that may be a counter.
  Counters(const Graph& step, const Values& firsts);

  bool has(Value value) const { return static_cast<bool>(now_[value.id()]); }

  // Goes through the steps until the condition fails, and takes that work off the allowance. Returns whether it did.
  bool count(Evaluator evaluator, double& allowance);

  // These are for after `count`: the number of steps, the stack of what a value is in each, and what it is in the last.
  int64_t steps() const { return steps_; }
  Tensor table(Value value) const;
  Tensor last(Value value) const { return rows(value, steps_ - 1, value.shape()); }

 private:
  Tensor rows(Value value, int64_t first, const Shape& shape) const;

  const Graph& step_;
  // These are indexed by a value's id. They have its data in the current step, and in all the steps so far.
  std::vector<Bytes> now_;
  std::vector<std::string> tables_;
  int64_t steps_ = 0;
};

}  // namespace tensorlane
