#include "runtime/inlining.h"

#include "base/budget.h"
#include "base/error.h"
#include "base/limits.h"

namespace tensorlane {

const Function& find_function(const Program& program, size_t function, int depth) {
  if (function >= program.functions.size()) malformed("there is no subgraph ", function);
  if (depth > kMaxCallDepth) fail(ErrorCode::kLimitExceeded, "subgraphs nest more than ", kMaxCallDepth, " deep");
  return program.functions[function];
}

void count_instruction(size_t& count) {
  charge_work(kStepsPerInstruction);
  if (++count > kMaxOperators)
    fail(ErrorCode::kLimitExceeded, "the model is over the limit of ", kMaxOperators, " operators");
}

InlineScope::InlineScope(const Program& program, size_t function, int depth)
    : function_(function),
      depth_(depth),
      body_(find_function(program, function, depth)),
      values_(body_.constants.size()) {
  charge_work(static_cast<double>(values_.size()));
}

Values InlineScope::lower(const Values& arguments) {
  if (arguments.size() != body_.inputs.size())
    malformed("expected ", body_.inputs.size(), " tensors, found ", arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) set(body_.inputs[i], arguments[i]);
  for (size_t i = 0; i < body_.instructions.size(); ++i) lower_instruction(i);
  Values results;
  for (const Slot slot : body_.outputs) results.push_back(get(slot));
  return results;
}

Value InlineScope::get(Slot slot) {
  if (values_[slot]) return values_[slot];
  if (!body_.constants[slot]) malformed("a tensor is read before it has a value");
  return values_[slot] = builder().constant(body_.constants[slot]);
}

}  // namespace tensorlane
