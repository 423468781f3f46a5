#include "backends/cpu/steps.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "backends/cpu/chains.h"
#include "backends/cpu/layers/attention.h"
#include "backends/cpu/layers/grouping.h"
#include "backends/cpu/layers/halving.h"
#include "backends/cpu/layers/packing.h"
#include "backends/cpu/layers/streamed_product.h"
#include "backends/cpu/xnnpack.h"
#include "graph/builder.h"
#include "graph/work.h"

namespace tensorlane::cpu {
namespace {

// Less work than this takes a few microseconds, which is what it costs to divide it among threads.
constexpr double kLeastSharedProducts = 100'000;
constexpr double kLeastSharedElements = 16'000;

Step group_step(Group& group, Xnnpack& xnn, std::deque<Node>& stand_ins) {
  double work = 0;
  for (Layer& layer : group.layers) {
    work += work_of(*layer.node);
    halve_weights(layer, xnn.weights());
    if (layer.stored) continue;
    const std::string key = packing_key(
        *layer.node, {static_cast<int64_t>(layer.groups), static_cast<int64_t>(layer.depthwise),
                      static_cast<int64_t>(layer.blocks.block),
                      static_cast<int64_t>(output_channel_axis(layer.node->op, layer.node->inputs[1].rank()))});
    layer.weights = xnn.weights().get(key, [&] {
      ++xnn.counts().packings;
      return pack_weights(layer);
    });
    if (!may_be_sparse(layer)) continue;
    const Bytes sparse = xnn.weights().get(key + " sparse", [&] { return pack_sparse(layer); });
    if (sparse.size() > 0) layer.sparse = sparse;
  }
  const Node& first = *group.layers.front().node;
  const Layer& last = group.layers.back();
  Node& node = stand_ins.emplace_back(Node{Opaque{}, {first.inputs[0]}, {last.output}, {}, first.label});
  if (last.residual) node.inputs.push_back(last.residual);
  xnn.use_threads(work >= kLeastSharedProducts);
  const bool is_float = last.is_float();
  Kernel kernel = group_kernel(std::move(group.layers), xnn.threads());
  kernel.work = is_float ? work : 0;
  return {&node, std::move(kernel)};
}

Step chain_step(const Chain& chain, Xnnpack& xnn, std::deque<Node>& stand_ins) {
  Node& node = stand_ins.emplace_back(Node{Opaque{}, {}, chain.back()->outputs, {}, chain.back()->label});
  xnn.use_threads(true);
  return {&node, chain_kernel(chain, node.inputs, xnn.threads())};
}

// Gives the steps whose kernels read through views, by the index of their nodes. A node that only they read, and that
// they see through, is no longer free.
std::vector<std::optional<Step>> viewing_steps(const Graph& graph, std::vector<bool>& is_free, Xnnpack& xnn,
                                               std::deque<Node>& stand_ins) {
  std::vector<const Node*> makers(graph.values.size());
  for (const Node& node : graph.nodes) makers[node.output().id()] = &node;
  std::vector<int> reads = count_readers(graph);
  std::vector<std::optional<Step>> steps(graph.nodes.size());
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    if (std::ranges::none_of(node.outputs, [&](Value y) { return reads[y.id()] > 0; })) {
      is_free[i] = false;
    } else {
      const bool attends = node.as<Attention>() != nullptr;
      if (!is_free[i] || (!attends && node.as<MatMul>() == nullptr)) continue;
      xnn.use_threads(work_of(node) >= (attends ? kLeastSharedElements : kLeastSharedProducts));
      Values sources;
      MaybeKernel kernel = attends ? attention_kernel(node, makers, sources, xnn.threads())
                                   : streamed_product(node, makers, sources, xnn.threads());
      if (!kernel) continue;
      for (const Value x : sources) ++reads[x.id()];
      steps[i] = {&stand_ins.emplace_back(Node{Opaque{}, sources, node.outputs, {}, node.label}), *std::move(kernel)};
    }
    for (const Value x : node.inputs) --reads[x.id()];
  }
  return steps;
}

}  // namespace

std::vector<Step> choose_steps(const Graph& graph, Xnnpack& xnn, std::deque<Node>& stand_ins) {
  xnn.use_threads(true);
  std::vector<Group> groups = find_groups(graph, xnn.threads());
  const auto index_of = [&](const Node* node) { return node - graph.nodes.data(); };
  // A group or a chain runs in the place of its last node.
  std::vector<bool> is_free(graph.nodes.size(), true);
  std::vector<Group*> group_at(graph.nodes.size());
  std::vector<const Chain*> chain_at(graph.nodes.size());
  for (Group& group : groups) {
    for (const Node* node : group.nodes) is_free[index_of(node)] = false;
    group_at[index_of(group.nodes.back())] = &group;
  }
  const std::vector<Chain> chains = find_chains(graph, is_free);
  for (const Chain& chain : chains) {
    for (const Node* node : chain) is_free[index_of(node)] = false;
    chain_at[index_of(chain.back())] = &chain;
  }
  std::vector<std::optional<Step>> viewing = viewing_steps(graph, is_free, xnn, stand_ins);
  std::vector<Step> steps;
  for (const Node& node : graph.nodes) {
    if (Group* group = group_at[index_of(&node)]) {
      steps.push_back(group_step(*group, xnn, stand_ins));
    } else if (const Chain* chain = chain_at[index_of(&node)]) {
      steps.push_back(chain_step(*chain, xnn, stand_ins));
    } else if (std::optional<Step>& step = viewing[index_of(&node)]) {
      steps.push_back(*std::move(step));
    } else if (is_free[index_of(&node)] && node.as<Reshape>() == nullptr) {
      xnn.use_threads(work_of(node) >= (has_weights(node.op) ? kLeastSharedProducts : kLeastSharedElements));
      steps.push_back({&node, choose_kernel(node, xnn)});
      if (has_weights(node.op) && is_all(node, DType::kFloat32)) steps.back().kernel.work = work_of(node);
    }
  }
  return steps;
}

}  // namespace tensorlane::cpu
