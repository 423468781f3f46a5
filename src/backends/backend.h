#pragma once

#include <memory>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace tensorlane {

// The runtime's leave for one execution to write an UpdateSlice over its input, and not into a copy of it.
class WritePermit {
 public:
  // Whether this input may be overwritten. Ask before making any other handle to its memory.
  virtual bool covers(const Tensor& input) = 0;
  // Call this before each such write, with the node's first input, the shape of its second, and its third.
  virtual void before_update(const Tensor& target, const Shape& update, const Tensor& starts) = 0;

 protected:
  ~WritePermit() = default;
};

// A compiled graph.
class Executable {
 public:
  virtual ~Executable() = default;
  // The inputs have the types of the graph's. The outputs may share memory with them, but not with the executable.
  virtual std::vector<Tensor> run(std::span<const Tensor> inputs) = 0;
  // Gives the same outputs, but it may leave the inputs that the permit covers changed, even if it throws.
  virtual std::vector<Tensor> run_in_place(std::span<const Tensor> inputs, WritePermit& /*permit*/) {
    return run(inputs);
  }
  // Lets go of the graph's constants, after copying those that runs read from `file`. It declines, and changes nothing,
  // if that would be more than `most_copied` bytes.
  virtual bool detach_from(const Bytes& /*file*/, size_t /*most_copied*/) { return false; }
};

// What a backend has done so far, for tests and for docs/operators.md.
struct BackendCounts {
  // How many times weights were packed into the order that a kernel wants.
  size_t packings = 0;
  // How many nodes that compute had no fast kernel.
  size_t plain_kernels = 0;
};

// Compiles the graphs of one model, to run on the calling thread. It can compile any graph.
class Backend {
 public:
  virtual ~Backend() = default;
  // The backend and the graph must outlive the result.
  virtual std::unique_ptr<Executable> compile(const Graph& graph) = 0;
  virtual BackendCounts counts() const { return {}; }
};

}  // namespace tensorlane
