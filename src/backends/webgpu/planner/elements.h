// Gives a kernel the elements of any value, by writing the code that loads or computes them.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "backends/webgpu/planner/schedule.h"
#include "backends/webgpu/planner/shader.h"

namespace tensorlane::webgpu {

// How bad data fails a run. The message is `before`, and if there is an `after`, the bad number and then that.
struct Check {
  std::string before;
  std::optional<std::string> after;
};

// The words of the status for each check: whether it has failed, and the two halves of the number.
inline constexpr int64_t kWordsPerCheck = 3;

// A 4-bit weight is stored two to a byte. Any other 4-bit value takes a byte, as in the core.
int64_t stored_bits(DType dtype, bool is_weight);

class Elements {
 public:
  // It loads what the kernels before `kernel` have stored, and stores the members that `is_needed` marks by their ids.
  Elements(Shader& shader, const Schedule& schedule, int kernel, const std::vector<bool>& is_needed,
           std::vector<Check>& checks)
      : shader_(shader), schedule_(schedule), kernel_(kernel), is_needed_(is_needed), checks_(checks) {}

  Shader& shader() const { return shader_; }
  const std::vector<const Node*>& members() const { return schedule_.kernels[kernel_].members; }
  const std::vector<const Node*>& prologue() const { return schedule_.kernels[kernel_].prologue; }

  // Gives the element at a row-major position, which must be in range.
  Term at(Value value, const Index& index);

  // What the kernel itself has computed for a member, in each of a thread's lanes.
  using Results = std::vector<std::pair<Value, std::vector<Term>>>;
  // Makes `at` give the results of one lane.
  void use_lane(const Results& results, size_t lane);
  // Stores `lanes` neighbouring elements of each needed member that has `count` elements.
  void store(int64_t count, const Index& first, int64_t lanes, const Results& results = {});

  // These say what the elements that were asked for have cost.
  const std::vector<std::pair<Value, Index>>& loads() const { return loads_; }
  int operations() const { return operations_; }

 private:
  Term load(Value value, const Index& index);
  void write(Value value, const Index& first, std::span<const Term> elements);
  Term compute(const Node& node, const Index& index);
  Term broadcast(Value value, const Shape& shape, const Index& index);
  Term slice(const Node& node, const Index& index);
  Term pad(const Node& node, const Index& index);
  Term concat(const Node& node, const Index& index);
  Term gather(const Node& node, const Index& index);
  Term flat_index(const Node& node, const Index& index);
  void check_operand(const Node& node, const Term& operand);
  void report(const Node& node, size_t part, const Term& condition, const Term& number, Check check);

  Shader& shader_;
  const Schedule& schedule_;
  int kernel_;
  const std::vector<bool>& is_needed_;
  std::vector<Check>& checks_;
  // By node and part, the index in `checks_`.
  std::map<std::pair<const Node*, size_t>, size_t> slots_;
  // By a value's id.
  std::map<size_t, Term> results_;
  std::vector<std::pair<Value, Index>> loads_;
  int operations_ = 0;
};

}  // namespace tensorlane::webgpu
