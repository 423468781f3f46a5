#include "backends/cpu/cpu.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/kernel_list.h"
#include "backends/cpu/layers/matrices.h"
#include "backends/cpu/layers/weights.h"
#include "backends/cpu/simd/tiles.h"
#include "backends/cpu/xnnpack.h"
#include "backends/reference/reference.h"
#include "base/limits.h"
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

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(size_t threads) : xnn_(threads) {}

  std::unique_ptr<Executable> compile(const Graph& graph) override { return cpu::compile(graph, xnn_); }

  BackendCounts counts() const override { return xnn_.counts(); }

 private:
  Xnnpack xnn_;
};

}  // namespace

std::unique_ptr<KernelList> compile(const Graph& graph, Xnnpack& xnn) {
  return std::make_unique<KernelList>(optimize(graph), xnn);
}

std::unique_ptr<Backend> make_backend(size_t threads, bool hoists_loads) {
  if (hoists_loads) simd::keep_tiles_low();
  return std::make_unique<CpuBackend>(threads);
}

}  // namespace tensorlane::cpu
