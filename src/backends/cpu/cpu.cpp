#include "backends/cpu/cpu.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/fence.h"
#include "backends/cpu/layers/matrices.h"
#include "backends/cpu/layers/weights.h"
#include "backends/cpu/simd/tiles.h"
#include "backends/cpu/steps.h"
#include "backends/cpu/xnnpack.h"
#include "backends/reference/reference.h"
#include "base/error.h"
#include "base/heap.h"
#include "base/limits.h"
#include "base/profile.h"
#include "graph/block_quantized.h"
#include "graph/composite.h"
#include "passes/float_expansion.h"
#include "passes/fusion.h"
#include "passes/patches.h"
#include "passes/rewrite.h"

namespace tensorlane::cpu {
namespace {

// Whether the node is a depthwise convolution that makes several channels of each one, but too few to fill a panel.
bool has_multiplier(const Node& node) {
  const auto* conv = node.as<Conv2d>();
  if (conv == nullptr || conv->groups < 2 || conv->groups != node.inputs[0].dim(3) || !node.inputs[1].is_constant())
    return false;
  const int64_t multiplier = node.output().dim(3) / conv->groups;
  const int64_t repeated = node.inputs[0].count() * multiplier;
  return multiplier > 1 && std::cmp_less(multiplier, simd::kPanel) && repeated > 0 && repeated <= kMaxTensorBytes / 4;
}

Values rewrite_node(Builder& b, const Node& node, const Values& inputs);

// With each channel repeated, it is an ordinary one.
Values repeat_channels(Builder& b, Node node, Values inputs) {
  int64_t& groups = std::get_if<Conv2d>(&node.op)->groups;
  const Shape shape = inputs[0].shape();
  const int64_t channels = node.output().dim(3);
  const Value repeated = b.broadcast(b.expand_dims(inputs[0], 4), joined(shape, {channels / groups}));
  node.inputs[0] = inputs[0] = b.reshape(repeated, {shape[0], shape[1], shape[2], channels});
  groups = channels;
  return rewrite_node(b, node, inputs);
}

Values transpose_right(Builder& b, const Node& node, const Values& inputs) {
  return b.emit(MatMul{.transpose_b = true}, {inputs[0], b.swap_last_axes(inputs[1])}, {node.output().type()},
                node.bounds);
}

Values rewrite_node(Builder& b, const Node& node, const Values& inputs) {
  if (as_composite(node.op) != nullptr)
    return is_taken_whole(node) ? copy_node(b, node, inputs) : expand_composite(b, node, inputs, rewrite_node);
  if (has_multiplier(node)) return repeat_channels(b, node, inputs);
  if (is_byte_product(node) && !node.as<MatMul>()->transpose_b) return transpose_right(b, node, inputs);
  if (suits_patches(node)) return multiply_patches(b, node, inputs);
  if (auto gather = block_gather_kernel(node.op, inputs))
    return b.opaque({inputs[1]}, {node.output().type()}, std::move(gather));
  return is_faster_in_float(node) ? expand_to_float(b, node, inputs) : copy_node(b, node, inputs);
}

// The kernels of a product add a bias only if they have packed it with the weights.
bool has_unpacked_bias(const Node& node) {
  return node.as<MatMul>() != nullptr && node.bias() && is_all(node, DType::kFloat32) &&
         weight_format(node) == WeightFormat::kNone;
}

Values separate_bias(Builder& b, const Node& node, const Values& inputs) {
  if (!has_unpacked_bias(node)) return copy_node(b, node, inputs);
  // All the rows that share one matrix of weights make one product, which is faster than a batch of small ones.
  const Value x = inputs[0];
  const Value rows = inputs[1].rank() == 2 ? b.reshape(x, {count_between(x.shape(), 0, x.rank() - 1), x.dim(-1)}) : x;
  const Value sums = b.add(b.matmul(rows, inputs[1], {}, *node.as<MatMul>()), inputs[2], {.bounds = node.bounds});
  return {b.reshape(sums, node.output().shape())};
}

Graph optimize(const Graph& graph) {
  Graph result = rewrite(graph, reference::evaluate, rewrite_node);
  // This comes second, since expanding to float makes such products too.
  if (std::ranges::any_of(result.nodes, has_unpacked_bias))
    result = rewrite(result, reference::evaluate, separate_bias);
  fuse(result);
  return result;
}

bool is_only_misaligned(const Constant& constant) {
  const PackedArray* stored = constant.packed();
  return stored != nullptr && stored->bits >= 8 && stored->run == 0;
}

// A gather copies bytes, so a table that only gathers read can stay in the file, wherever it lies.
std::vector<int> count_aligned_reads(const Graph& graph) {
  std::vector<int> reads = count_readers(graph);
  for (const Node& node : graph.nodes) {
    if (node.as<Gather>() != nullptr) --reads[node.inputs[0].id()];
  }
  return reads;
}

// It holds no memory for intermediate values between runs. Each run takes an arena from the heap and gives it back, so
// all the models of an instance use the same memory in turn.
class KernelList : public Executable {
 public:
  KernelList(const Graph& graph, Xnnpack& xnn) : graph_(optimize(graph)) {
    steps_ = choose_steps(graph_, xnn, stand_ins_);
    plan_ = plan_memory(graph_, steps_);
    constants_.resize(graph_.values.size());
    addresses_.resize(graph_.values.size());
    places_.resize(graph_.values.size());
    // Whatever a run allocates and keeps may come to lie high in the heap, so this is done now.
    for (const Step& step : steps_) operands_.reserve(step.node->inputs.size() + step.node->outputs.size());
    const std::vector<int> aligned_reads = count_aligned_reads(graph_);
    for (const Value constant : plan_.constants) {
      const Constant& data = *constant.constant().data;
      const bool stays = aligned_reads[constant.id()] == 0 && is_only_misaligned(data);
      constants_[constant.id()] = stays ? data.packed()->bytes : xnn.weights().data_of(data);
      addresses_[constant.id()] = constants_[constant.id()].data();
    }
    require_room();
  }

  size_t arena_size() const { return plan_.arena_size; }
  // Makes the runs from now on use the caller's memory as their arena.
  void lend_arena(std::byte* data) { lent_arena_ = data; }

  std::vector<Tensor> run(Tensors inputs) override { return execute(inputs, nullptr); }
  std::vector<Tensor> run_in_place(Tensors inputs, WritePermit& permit) override { return execute(inputs, &permit); }

  bool detach_from(const Bytes& file, size_t most_copied) override {
    // The kernel that gathers from a quantized table is opaque, and holds its part of the file.
    const auto is_opaque = [](const Node& node) { return node.as<Opaque>() != nullptr; };
    if (std::ranges::any_of(graph_.outputs, &Value::is_constant) || std::ranges::any_of(graph_.nodes, is_opaque))
      return false;
    const auto is_in_file = [&](const Bytes& bytes) {
      return bytes.data() >= file.data() && bytes.data() < file.data() + file.size();
    };
    uint64_t copied = 0;
    for (const Bytes& bytes : constants_) copied += is_in_file(bytes) ? bytes.size() : 0;
    if (copied > most_copied) return false;
    for (size_t id = 0; id < constants_.size(); ++id) {
      if (!is_in_file(constants_[id])) continue;
      constants_[id] = Bytes::copy_of(constants_[id].data(), constants_[id].size());
      addresses_[id] = constants_[id].data();
    }
    for (ValueData& value : graph_.values) value.constant = nullptr;
    return true;
  }

 private:
  std::vector<Tensor> execute(Tensors inputs, WritePermit* permit) {
    permit_ = permit;
    for (const auto [step, input] : plan_.updates)
      steps_[step].overwrites_input = permit != nullptr && permit->covers(inputs[input]);

    std::vector<Bytes> outside;
    const auto place = [&](Value value, Bytes bytes) {
      addresses_[value.id()] = bytes.data();
      places_[value.id()] = outside.size();
      outside.push_back(std::move(bytes));
    };
    for (size_t i = 0; i < inputs.size(); ++i) place(graph_.inputs[i], inputs[i].bytes);
    for (const Value result : plan_.results) addresses_[result.id()] = nullptr;
    for (const auto [step, input] : plan_.updates) {
      if (steps_[step].overwrites_input) place(steps_[step].node->output(), inputs[input].bytes);
    }
    for (const Value result : plan_.results) {
      if (addresses_[result.id()] == nullptr) place(result, Bytes::uninitialized(result.type().byte_size()));
    }

    // The arena is allocated last, so that it lies above the results, which may outlive it.
    const HeapBlock owned = lent_arena_ == nullptr ? try_allocate(arena_size() + Bytes::kSlack) : nullptr;
    if (std::byte* arena = owned ? data_of(owned) : lent_arena_) {
      run_in_arena(Bytes::borrowed(arena, arena_size()));
    } else {
      run_in_pieces();
    }

    std::vector<Tensor> outputs;
    for (const Value output : graph_.outputs) {
      const Value owner = plan_.owners[output.id()];
      // A deferred constant is computed anew, and not taken from the cache, since a variable that gets it may overwrite
      // it.
      outputs.push_back(
          {output.type(), owner.is_constant() ? owner.constant().data->bytes() : outside[places_[owner.id()]]});
    }
    return outputs;
  }

  // A model whose largest tensor cannot fit fails when it is compiled, which is mostly while it loads.
  void require_room() const {
    size_t largest = 0;
    for (const Block& block : plan_.blocks) largest = std::max(largest, block.size);
    if (!try_allocate(largest)) fail(ErrorCode::kOutOfMemory, "Cannot allocate ", largest, " bytes");
  }

  void run_in_arena(const Bytes& arena) {
    for (const auto& [value, offset] : plan_.intermediates) addresses_[value.id()] = arena.data() + offset;
    for (const Step& step : steps_) run(step, arena, arena.data() + step.workspace_offset);
  }

  // The heap may have the room, but not in one piece. So this allocates each block for just the steps that use it.
  void run_in_pieces() {
    std::vector<Bytes> held(plan_.blocks.size());
    for (size_t i = 0; i < steps_.size(); ++i) {
      const Node& node = *steps_[i].node;
      for (const Value output : node.outputs) {
        const std::optional<size_t> block = plan_.block_of[output.id()];
        if (!block) continue;
        if (!held[*block]) held[*block] = Bytes::uninitialized(plan_.blocks[*block].size);
        addresses_[output.id()] = held[*block].data();
      }
      const Bytes workspace = Bytes::uninitialized(steps_[i].kernel.workspace_size);
      run(steps_[i], workspace, workspace.data());
      for (const Values* values : {&node.inputs, &node.outputs}) {
        for (const Value value : *values) {
          const std::optional<size_t> block = plan_.block_of[plan_.owners[value.id()].id()];
          if (block && plan_.blocks[*block].last == i) held[*block] = {};
        }
      }
    }
  }

  void run(const Step& step, const Bytes& arena, std::byte* workspace) {
    const Node& node = *step.node;
    operands_.clear();
    for (const Value input : node.inputs) operands_.push_back(addresses_[plan_.owners[input.id()].id()]);
    if (step.overwrites_input) {
      const auto operand = [&](size_t i) {
        return Tensor{node.inputs[i].type(), Bytes::borrowed(operands_[i], node.inputs[i].type().byte_size())};
      };
      permit_->before_update(operand(0), node.inputs[1].shape(), operand(2));
      addresses_[node.output().id()] = operands_[0];
    }
    for (const Value output : node.outputs) operands_.push_back(addresses_[output.id()]);
    const std::span operands(operands_);
    const Fence fence(arena, step, workspace, operands);
    const Timed timed(node.label, step.kernel.kind, step.kernel.work);
    try {
      step.kernel.run({operands.first(node.inputs.size()), operands.last(node.outputs.size()), workspace});
    } catch (Error& error) {
      error.locate(node.label);
      throw;
    }
  }

  Graph graph_;
  std::byte* lent_arena_ = nullptr;
  // It is valid only during a run.
  WritePermit* permit_ = nullptr;
  std::deque<Node> stand_ins_;
  std::vector<Step> steps_;
  MemoryPlan plan_;
  // These three are indexed by a value's id. A place is a position among a run's inputs and results.
  std::vector<Bytes> constants_;
  std::vector<std::byte*> addresses_;
  std::vector<size_t> places_;
  std::vector<std::byte*> operands_;
};

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(size_t threads) : xnn_(threads) {}

  std::unique_ptr<Executable> compile(const Graph& graph) override { return std::make_unique<KernelList>(graph, xnn_); }

  BackendCounts counts() const override { return xnn_.counts(); }

 private:
  Xnnpack xnn_;
};

}  // namespace

// The body's arena is the kernel's workspace, and so a part of the stage's arena.
MaybeKernel make_kernel(const Scan& scan, const Node& node, Xnnpack& xnn) {
  const auto body = std::make_shared<KernelList>(*scan.body, xnn);
  Kernel steps =
      tensor_kernel(node, [&scan, body](Tensors in, Tensors out) { reference::run_scan(scan, *body, in, out); });
  const auto run = [body, run_steps = std::move(steps.run)](const Buffers& buffers) {
    body->lend_arena(buffers.workspace);
    run_steps(buffers);
  };
  // An empty workspace has no place of its own, so the body's fence would cover another tensor.
  return Kernel{.run = run, .workspace_size = std::max(body->arena_size(), Bytes::kAlignment)};
}

std::unique_ptr<Backend> make_backend(size_t threads, bool hoists_loads) {
  if (hoists_loads) simd::keep_tiles_low();
  return std::make_unique<CpuBackend>(threads);
}

}  // namespace tensorlane::cpu
