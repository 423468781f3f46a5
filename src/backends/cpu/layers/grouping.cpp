#include "backends/cpu/layers/grouping.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/layers/direct.h"
#include "backends/cpu/layers/fused_depthwise.h"
#include "backends/cpu/layers/gemm.h"
#include "backends/cpu/layers/stored.h"
#include "backends/cpu/layers/stored_product.h"
#include "backends/cpu/layers/transposed.h"
#include "backends/cpu/layers/winograd.h"

namespace tensorlane::cpu {
namespace {

bool is_binary(const Node* node, BinaryOp op) {
  return node != nullptr && node->as<Binary>() != nullptr && node->as<Binary>()->op == op;
}

// Whether `operand` has one value for each of the layer's channels, when it is broadcast to `shape`.
bool is_per_channel(Value operand, const Shape& shape, const Layer& layer) {
  const auto first = std::ranges::find_if(operand.shape(), [](int64_t size) { return size != 1; });
  const size_t rank = operand.shape().end() - first;
  return std::cmp_equal(operand.count(), layer.out.channels) &&
         std::equal(first, operand.shape().end(), shape.end() - static_cast<ptrdiff_t>(rank));
}

bool appends_zero_channels(const Node& node) {
  const auto* pad = node.as<Pad>();
  const auto is_zero = [](int64_t size) { return size == 0; };
  return pad != nullptr && pad->value == 0 && node.inputs[0].count() > 0 && !pad->after.empty() &&
         std::ranges::all_of(pad->before, is_zero) && std::all_of(pad->after.begin(), pad->after.end() - 1, is_zero);
}

class Grouper {
 public:
  Grouper(const Graph& graph, size_t threads)
      : graph_(graph), threads_(threads), uses_(graph.values.size()), taken_(graph.nodes.size()) {
    for (const Node& node : graph.nodes) {
      for (const Value input : node.inputs) uses_[input.id()].reader = uses_[input.id()].count++ == 0 ? &node : nullptr;
      for (const Value output : node.outputs) uses_[output.id()].writer = &node;
    }
    for (const Value output : graph.outputs) uses_[output.id()].reader = nullptr;
  }

  std::optional<Group> group_at(const Node& node) {
    std::optional<Group> group = is_taken(node) ? std::nullopt : layer_at(&node);
    if (!group) return std::nullopt;
    const bool depthwise = group->layers[0].depthwise;
    std::optional<Group> rest = depthwise ? std::nullopt : next_layer(*group);
    if (depthwise) complete(*group);
    if (rest && rest->layers[0].depthwise && suits_before(group->layers[0], rest->layers[0])) {
      complete(*rest);
      join(*group, *rest);
    }
    for (const Node* member : group->nodes) taken_[member - graph_.nodes.data()] = true;
    return group;
  }

 private:
  struct Use {
    const Node* writer = nullptr;
    // The node that reads the value, or null unless there is exactly one.
    const Node* reader = nullptr;
    size_t count = 0;
  };

  bool is_taken(const Node& node) const { return taken_[&node - graph_.nodes.data()]; }

  const Node* only_reader(Value value) const {
    const Node* reader = uses_[value.id()].reader;
    return reader == nullptr || is_taken(*reader) ? nullptr : reader;
  }

  static void join(Group& group, const Group& next) {
    group.layers.insert(group.layers.end(), next.layers.begin(), next.layers.end());
    group.nodes.insert(group.nodes.end(), next.nodes.begin(), next.nodes.end());
  }

  std::optional<Group> layer_at(const Node* node) const {
    std::optional<Layer> layer = node == nullptr ? std::nullopt : layer_of(*node);
    if (!layer) return std::nullopt;
    Group group{{*std::move(layer)}, {node}};
    if (node->output().dtype() == DType::kFloat32) {
      take_next(group, &Grouper::take_addition);
      take_next(group, &Grouper::take_activation);
    }
    return group;
  }

  // Gives the layer that is the only reader of the group's result, if it reads it in the shape that it was computed in.
  std::optional<Group> next_layer(const Group& group) const {
    const Layer& last = group.layers.back();
    if (last.residual || last.output.shape() != last.node->output().shape()) return std::nullopt;
    return layer_at(only_reader(last.output));
  }

  // Adds the layer that follows a depthwise one, if fusing them pays.
  void complete(Group& group) const {
    const std::optional<Group> next = next_layer(group);
    if (next && suits_after(group.layers[0], next->layers[0], threads_)) join(group, *next);
  }

  // Looks past any reshapes for the next node, and lets `take` fuse it if it is element-wise in float32. `x` is the
  // layer's result as that node reads it.
  void take_next(Group& group, bool (Grouper::*take)(Group& group, const Node& node, Value x) const) const {
    Layer& layer = group.layers[0];
    std::vector<const Node*> passed;
    Value x = layer.output;
    const Node* node = only_reader(x);
    while (node != nullptr && node->as<Reshape>() != nullptr) {
      passed.push_back(node);
      x = node->output();
      node = only_reader(x);
    }
    if (node == nullptr || !is_all(*node, DType::kFloat32) || node->output().shape() != x.shape() ||
        !(this->*take)(group, *node, x))
      return;
    group.nodes.insert(group.nodes.end(), passed.begin(), passed.end());
    group.nodes.push_back(node);
    layer.output = node->output();
  }

  bool take_addition(Group& group, const Node& node, Value x) const {
    Layer& layer = group.layers[0];
    if (!is_binary(&node, BinaryOp::kAdd) || !layer.bounds.is_open()) return false;
    const Value other = node.inputs[node.inputs[0] == x ? 1 : 0];
    const bool repeats = other.count() != x.count();
    if (repeats && !is_per_channel(other, x.shape(), layer)) return false;
    layer.residual = other;
    layer.residual_channels = layer.out.channels;
    layer.residual_repeats = repeats;
    layer.bounds = node.bounds;
    const Node* pad = uses_[other.id()].writer;
    if (pad != nullptr && appends_zero_channels(*pad) && only_reader(other) != nullptr &&
        std::cmp_equal(other.dim(-1), layer.out.channels)) {
      layer.residual = pad->inputs[0];
      layer.residual_channels = layer.residual.dim(-1);
      group.nodes.push_back(pad);
    }
    return true;
  }

  bool take_activation(Group& group, const Node& node, Value x) const {
    Layer& layer = group.layers[0];
    const auto* unary = node.as<Unary>();
    if (!node.bounds.is_open()) return false;
    if (unary != nullptr && unary->op == UnaryOp::kHardSwish) {
      layer.activation = simd::Activation::kHardSwish;
      return true;
    }
    Reals slopes;
    if (unary != nullptr && unary->op == UnaryOp::kLeakyRelu) slopes = {unary->alpha};
    if (is_binary(&node, BinaryOp::kPrelu) && node.inputs[1].is_constant() &&
        (node.inputs[1].count() == 1 || is_per_channel(node.inputs[1], x.shape(), layer))) {
      slopes = read_reals(node.inputs[1].constant().tensor());
    }
    if (slopes.empty() || !std::ranges::all_of(slopes, [](double slope) { return std::isfinite(slope); })) return false;
    layer.activation = simd::Activation::kSlopes;
    for (size_t c = 0; c < layer.out.channels + simd::kSlice; ++c)
      layer.slopes.push_back(static_cast<float>(slopes[c % slopes.size()]));
    return true;
  }

  const Graph& graph_;
  size_t threads_;
  std::vector<Use> uses_;
  std::vector<bool> taken_;
};

}  // namespace

std::vector<Group> find_groups(const Graph& graph, size_t threads) {
  Grouper grouper(graph, threads);
  std::vector<Group> groups;
  for (const Node& node : graph.nodes) {
    if (std::optional<Group> group = grouper.group_at(node)) groups.push_back(*std::move(group));
  }
  choose_stored(graph, groups);
  return groups;
}

Kernel group_kernel(std::vector<Layer> layers, size_t threads) {
  const auto filter = std::ranges::find_if(layers, &Layer::depthwise);
  if (filter == layers.end()) {
    Layer& layer = layers[0];
    if (layer.stored) return stored_kernel(*layer.stored, layer, threads);
    if (layer.transposed) return transposed_kernel(std::move(layer), threads);
    if (suits_winograd(layer)) return winograd_kernel(std::move(layer), threads);
    return (suits_direct(layer) ? direct_kernel : gemm_kernel)(std::move(layer), threads);
  }
  DepthwiseBlock block{.before = {}, .filter = *filter, .after = {}};
  if (filter != layers.begin()) block.before = layers.front();
  if (filter + 1 != layers.end()) block.after = layers.back();
  return fused_depthwise_kernel(std::move(block), threads);
}

}  // namespace tensorlane::cpu
