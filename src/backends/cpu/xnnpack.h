// Owns XNNPACK's operators, and turns them into kernels.
#pragma once

#include <xnnpack.h>

#include <functional>
#include <vector>

#include "backends/backend.h"
#include "backends/cpu/kernel.h"
#include "backends/cpu/weight_cache.h"

namespace tensorlane::cpu {

// The three steps in the life of an operator. `reshape` sets the size of the workspace, if the operator needs one.
struct XnnSteps {
  std::function<xnn_status(xnn_operator_t* op)> create;
  std::function<xnn_status(xnn_operator_t op, size_t* workspace_size)> reshape;
  std::function<xnn_status(xnn_operator_t op, const Buffers& buffers)> setup;
};

// Each model has one of these.
class Xnnpack {
 public:
  explicit Xnnpack(size_t threads);

  // Whether the kernels that are made from now on share their work among the threads.
  void use_threads(bool shared) { shared_work_ = shared; }
  pthreadpool_t pool() const { return shared_work_ ? pool_ : nullptr; }
  size_t threads() const { return pthreadpool_get_threads_count(pool()); }

  // Makes a kernel, or nothing if XNNPACK refuses the parameters. Only `setup` is called after this returns.
  MaybeKernel kernel(XnnSteps steps) const;

  BackendCounts& counts() { return counts_; }
  const BackendCounts& counts() const { return counts_; }
  WeightCache& weights() { return weights_; }

  // A place for XNNPACK to report a workspace's alignment, which never exceeds the arena's.
  static size_t* ignored_alignment();

 private:
  pthreadpool_t pool_;
  bool shared_work_ = true;
  WeightCache weights_;
  BackendCounts counts_;
};

// Gives the invalid datatype for a type that XNNPACK's generic operators are not given.
xnn_datatype datatype_of(const ElementType& element);

inline xnn_quantization_params quantization_of(Value value) {
  return {value.element().zero_point(), value.element().scale()};
}

inline std::vector<size_t> sizes_of(const Ints& sizes) { return {sizes.begin(), sizes.end()}; }

}  // namespace tensorlane::cpu
