// Builds a Scan node: the loop of a recurrent layer.
#pragma once

#include <functional>

#include "graph/builder.h"

namespace tensorlane {

// What the body of a scan is built from.
class ScanStep {
 public:
  ScanStep(const Builder& outer, Values& inputs) : b(outer.evaluator()), inputs_(inputs) {}

  // Makes a value of the outer graph available in the body. An omitted value stays omitted.
  Value use(Value outer);

  Builder b;
  // The current element of each sequence.
  Values items;
  Values states;

 private:
  Values& inputs_;
};

// `step` gives the next states. The results are the stack of the first state after each step, and then the states after
// the last.
Values scan(Builder& b, const Values& sequences, const Values& states, const std::function<Values(ScanStep&)>& step);

}  // namespace tensorlane
