#include "backends/cpu/cpu.h"

#include "backends/cpu/fence.h"
#include "backends/cpu/layers/blocks.h"
#include "backends/cpu/steps.h"
#include "backends/cpu/xnnpack.h"
#include "backends/reference/reference.h"
#include "base/error.h"
#include "passes/float_expansion.h"
#include "passes/fusion.h"
#include "passes/rewrite.h"
#include "passes/upsampling.h"

namespace tensorlane::cpu {
namespace {

Graph optimize(const Graph& graph) {
  Graph result = rewrite(graph, reference::evaluate, [](Builder& b, const Node& node, const Values& inputs) {
    if (has_separate_windows(node)) return spread_pointwise(b, node, inputs);
    if (const Value result = keep_blocks(b, node, inputs)) return Values{result};
    return is_faster_in_float(node) ? expand_to_float(b, node, inputs) : copy_node(b, node, inputs);
  });
  fuse(result);
  return result;
}

class KernelList : public Executable {
 public:
  // Only one stage of a model runs at a time, so they all use `arena`, which grows to suit the largest.
  KernelList(const Graph& graph, Xnnpack& xnn, Bytes& arena) : graph_(optimize(graph)), arena_(arena) {
    steps_ = choose_steps(graph_, xnn, stand_ins_);
    plan_ = plan_memory(graph_, steps_);
    constants_.resize(graph_.values.size());
    addresses_.resize(graph_.values.size());
    places_.resize(graph_.values.size());
    for (const Value constant : plan_.constants) {
      constants_[constant.id()] = xnn.weights().data_of(*constant.constant().data);
      addresses_[constant.id()] = constants_[constant.id()].data();
    }
    reserve_arena();
  }

  std::vector<Tensor> run(std::span<const Tensor> inputs) override {
    reserve_arena();
    std::vector<Bytes> outside;
    const auto place = [&](Value value, Bytes bytes) {
      addresses_[value.id()] = bytes.data();
      places_[value.id()] = outside.size();
      outside.push_back(std::move(bytes));
    };
    for (size_t i = 0; i < inputs.size(); ++i) place(graph_.inputs[i], inputs[i].bytes);
    for (const Value result : plan_.results) place(result, Bytes::uninitialized(result.type().byte_size()));
    for (const auto& [value, offset] : plan_.intermediates) addresses_[value.id()] = arena_.data() + offset;

    for (const Step& step : steps_) run(step);

    std::vector<Tensor> outputs;
    for (const Value output : graph_.outputs) {
      const Value owner = plan_.owners[output.id()];
      outputs.push_back({output.type(), owner.is_constant() ? constants_[owner.id()] : outside[places_[owner.id()]]});
    }
    return outputs;
  }

 private:
  void reserve_arena() {
    if (arena_ && arena_.size() >= plan_.arena_size) return;
    arena_ = {};  // Frees it first, so that the new one can take its place.
    arena_ = Bytes::uninitialized(plan_.arena_size);
  }

  void run(const Step& step) {
    const Node& node = *step.node;
    operands_.clear();
    for (const Value input : node.inputs) operands_.push_back(addresses_[plan_.owners[input.id()].id()]);
    for (const Value output : node.outputs) operands_.push_back(addresses_[output.id()]);
    const std::span operands(operands_);
    const Fence fence(arena_, step, operands);
    try {
      step.kernel.run({operands.first(node.inputs.size()), operands.last(node.outputs.size()),
                       arena_.data() + step.workspace_offset});
    } catch (Error& error) {
      error.locate(node.label);
      throw;
    }
  }

  Graph graph_;
  Bytes& arena_;
  std::deque<Node> stand_ins_;
  std::vector<Step> steps_;
  MemoryPlan plan_;
  // All three by value. A place is among a run's inputs and results.
  std::vector<Bytes> constants_;
  std::vector<std::byte*> addresses_;
  std::vector<size_t> places_;
  std::vector<std::byte*> operands_;
};

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(size_t threads) : xnn_(threads) {}

  std::unique_ptr<Executable> compile(const Graph& graph) override {
    return std::make_unique<KernelList>(graph, xnn_, arena_);
  }

  BackendCounts counts() const override { return xnn_.counts(); }

 private:
  Xnnpack xnn_;
  Bytes arena_;
};

}  // namespace

// The body runs while its stage does, so it has an arena of its own.
MaybeKernel make_kernel(const Scan& scan, const Node& node, Xnnpack& xnn) {
  const auto arena = std::make_shared<Bytes>();
  const auto body = std::make_shared<KernelList>(*scan.body, xnn, *arena);
  return tensor_kernel(node,
                       [&scan, arena, body](Tensors in, Tensors out) { reference::run_scan(scan, *body, in, out); });
}

std::unique_ptr<Backend> make_backend(size_t threads) { return std::make_unique<CpuBackend>(threads); }

}  // namespace tensorlane::cpu
