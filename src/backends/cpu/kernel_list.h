#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "backends/backend.h"
#include "backends/cpu/memory_plan.h"

namespace tensorlane::cpu {

// A graph as a list of kernels. It holds no memory for intermediate values between runs. Each run takes an arena from
// the heap and gives it back, so all the models of an instance use the same memory in turn.
class KernelList : public Executable {
 public:
  KernelList(Graph graph, Xnnpack& xnn);

  std::vector<Tensor> run(Tensors inputs) override { return execute(inputs, nullptr); }
  std::vector<Tensor> run_in_place(Tensors inputs, WritePermit& permit) override { return execute(inputs, &permit); }
  bool detach_from(const Bytes& file, size_t most_copied) override;

  // These serve a caller that has all the memory, and allocate nothing. `use_arena` holds for the calls of `run_at`
  // that follow it. No output may overlap an input.
  size_t arena_size() const { return plan_.arena_size; }
  void use_arena(std::byte* arena);
  void run_at(std::span<std::byte* const> inputs, std::span<std::byte* const> outputs);

 private:
  std::vector<Tensor> execute(Tensors inputs, WritePermit* permit);
  void run_in_arena();
  void run_in_pieces();
  void run(const Step& step, const Bytes& arena, std::byte* workspace);

  Graph graph_;
  std::deque<Node> stand_ins_;
  std::vector<Step> steps_;
  MemoryPlan plan_;
  // These three are indexed by a value's id. A place is a position among a run's inputs and results.
  std::vector<Bytes> constants_;
  std::vector<std::byte*> addresses_;
  std::vector<size_t> places_;
  std::vector<size_t> output_sizes_;
  // The ids of the values whose memory each step's inputs and outputs use, step after step.
  std::vector<size_t> operand_ids_;
  // There is room for the addresses of any step's operands.
  std::vector<std::byte*> operands_;
  // These are valid only during a run.
  Bytes arena_;
  WritePermit* permit_ = nullptr;
};

// Rewrites a graph for the CPU's kernels, and chooses them. It is defined in cpu.cpp.
std::unique_ptr<KernelList> compile(const Graph& graph, Xnnpack& xnn);

}  // namespace tensorlane::cpu
