// Which kernel computes each value.
//
// A value either is a member of one kernel, which stores it if a later one reads it, or it is inlined: each kernel that
// reads it computes the elements that it needs. Views and the widening of weights are inlined, so they cost no pass.
#pragma once

#include <optional>
#include <vector>

#include "backends/webgpu/planner/adapter.h"
#include "backends/webgpu/planner/stage.h"

namespace tensorlane::webgpu {

struct Kernel {
  // The first member decides what kind of kernel it is. They are in the graph's order.
  std::vector<const Node*> members;
  // Reductions of short operands to one number, which each workgroup of a product computes for itself.
  std::vector<const Node*> prologue;
};

struct Schedule {
  static constexpr int kInlined = -2;
  // The inputs, the weights and the tables are in memory from the start.
  static constexpr int kGiven = -1;

  explicit Schedule(const Stage& stage);

  // Whether it is the same in every run.
  bool is_fixed(Value value) const { return fixed[value.id()]; }
  // Whether bad data can make the node fail.
  bool can_fail(const Node& node) const;
  // Gives the value whose memory holds this one, which may be a reshape of it.
  Value storage_of(Value value) const;

  std::vector<Kernel> kernels;
  // These three are indexed by a value's id. A home is a kernel's index, or one of the two constants.
  std::vector<int> homes;
  std::vector<const Node*> producers;
  std::vector<bool> fixed;
};

// Whether the node has a kernel of its own, which takes the element-wise nodes after it along.
bool leads_kernel(const Node& node);

}  // namespace tensorlane::webgpu
