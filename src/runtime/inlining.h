// Lowers a whole function into the graph of its caller.
#pragma once

#include "formats/importer.h"

namespace tensorlane {

// What lowering one costs, apart from its values.
inline constexpr double kStepsPerInstruction = 256;

// Throws if there is no such function, or if calls nest too deep.
const Function& find_function(const Program& program, size_t function, int depth);

// Counts an instruction of a graph, and throws at the limit. Functions that each call the next twice would never be
// done.
void count_instruction(size_t& count);

// Holds the function's values. What it may not do, and what becomes of a failure, is for the subclass to say.
class InlineScope : public Scope {
 public:
  Values lower(const Values& arguments);

  Value get(Slot slot) override;
  void set(Slot slot, Value value) override { values_[slot] = value; }
  bool is_interpreted(Slot /*slot*/) override { return false; }

 protected:
  InlineScope(const Program& program, size_t function, int depth);

  virtual void lower_instruction(size_t instruction) = 0;

  size_t function() const { return function_; }
  int depth() const { return depth_; }
  const Function& body() const { return body_; }
  // Null if the slot has been neither written nor read.
  Value held(Slot slot) const { return values_[slot]; }

 private:
  size_t function_;
  int depth_;
  const Function& body_;
  Values values_;
};

}  // namespace tensorlane
