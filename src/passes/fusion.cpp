#include "passes/fusion.h"

#include <algorithm>
#include <utility>

#include "graph/builder.h"

namespace tensorlane {
namespace {

bool takes_bounds(const Node& node) {
  const auto* binary = node.as<Binary>();
  return has_weights(node.op) || node.as<Pool2d>() != nullptr || (binary != nullptr && !is_comparison(binary->op));
}

// On success the clamp is left with no outputs, so that it is dead.
bool absorb_clamp(Node& producer, Node& clamp) {
  const auto* unary = clamp.as<Unary>();
  if (unary == nullptr || unary->op != UnaryOp::kClamp || !takes_bounds(producer)) return false;
  // Plain integers wrap around before they are clamped.
  if (producer.output().type() != clamp.output().type() || !clamp.output().element().is_real()) return false;
  const auto [min, max] = clamp.bounds;
  producer.bounds = {std::clamp(producer.bounds.min, min, max), std::clamp(producer.bounds.max, min, max)};
  producer.outputs = std::exchange(clamp.outputs, {});
  return true;
}

void absorb_pad(const Node& producer, Node& consumer) {
  const auto* pad = producer.as<Pad>();
  auto* conv = std::get_if<Conv2d>(&consumer.op);
  if (pad == nullptr || conv == nullptr || pad->value != 0 || producer.inputs[0].count() == 0) return;
  if (pad->before[0] + pad->after[0] + pad->before[3] + pad->after[3] > 0) return;
  Window& window = conv->window;
  window.height.pad_before += pad->before[1];
  window.height.pad_after += pad->after[1];
  window.width.pad_before += pad->before[2];
  window.width.pad_after += pad->after[2];
  window.same = false;
  consumer.inputs[0] = producer.inputs[0];
}

}  // namespace

void fuse(Graph& graph) {
  const std::vector<int> readers = count_readers(graph);
  std::vector<Node*> producers(graph.values.size());
  for (Node& node : graph.nodes) {
    Node* producer = node.inputs.empty() ? nullptr : producers[node.inputs[0].id()];
    if (producer != nullptr && readers[node.inputs[0].id()] == 1 && absorb_clamp(*producer, node)) {
      producers[producer->output().id()] = producer;
    } else if (producer != nullptr) {
      absorb_pad(*producer, node);
    }
    for (const Value output : node.outputs) producers[output.id()] = &node;
  }
  remove_dead_nodes(graph);
}

}  // namespace tensorlane
