#include "backends/webgpu/planner/legalize.h"

#include <cmath>
#include <utility>

#include "backends/reference/reference.h"
#include "base/error.h"
#include "numerics/accumulate.h"
#include "passes/rewrite.h"

namespace tensorlane::webgpu {
namespace {

// One thread goes through all the taps of a window.
constexpr int64_t kMostTaps = int64_t{1} << 15;
// The attention kernel keeps its queries in workgroup memory, and has a thread for four columns of the values.
constexpr int64_t kMostDepth = 512;
constexpr int64_t kMostWidth = 256;

const Window* window_of(const Node& node) {
  if (const auto* conv = node.as<Conv2d>()) return &conv->window;
  if (const auto* pool = node.as<Pool2d>()) return &pool->window;
  const auto* transposed = node.as<ConvTranspose2d>();
  return transposed != nullptr ? &transposed->window : nullptr;
}

void check_window_fits(const Node& node, const Window& window) {
  if (window.height.size * window.width.size > kMostTaps && !is_global_pool(node))
    unsupported("its window has over ", kMostTaps, " taps");
  // Shaders count pixels in 32 bits.
  for (const WindowAxis& axis : {window.height, window.width}) {
    if (std::max({axis.extent(), axis.stride, axis.pad_before, axis.pad_after}) > kMostTaps)
      unsupported("its window spans over ", kMostTaps, " pixels");
  }
}

void check_node(const Node& node) {
  for (const Values* list : {&node.inputs, &node.outputs}) {
    for (const Value x : *list) {
      const DType dtype = x.dtype();
      if (dtype == DType::kFloat64 || dtype == DType::kUint64 || dtype == DType::kString || is_complex(dtype))
        unsupported("shaders have no ", dtype);
      if (x.count() == 0) unsupported("it has an empty operand");
    }
  }
  const Value x = node.inputs[0];
  if (node.as<Reshape>() != nullptr && size_of(x.dtype()) != size_of(node.output().dtype()))
    unsupported("it reads ", x.dtype(), " as ", node.output().dtype());
  if (reference::is_approximated(node.op, x.type(), node.output().type()))
    unsupported("it follows TFLite's approximation for int16");
  if (const Window* window = window_of(node)) check_window_fits(node, *window);
}

Values split_attention(Builder& b, const Node& node, const Values& inputs) {
  check_node(node);
  const bool splits =
      node.as<Attention>() != nullptr && (inputs[0].dim(-1) > kMostDepth || inputs[2].dim(-1) > kMostWidth);
  return splits ? expand_composite(b, node, inputs, copy_node) : copy_node(b, node, inputs);
}

Graph pass(const Graph& graph, const Rewriter& rewriter) {
  return rewrite(graph, nullptr, [&](Builder& b, const Node& node, const Values& inputs) {
    Values results;
    located(node.label, [&] { results = rewriter(b, node, inputs); });
    return results;
  });
}

}  // namespace

Graph legalize(const Graph& graph, const Adapter& adapter) {
  const Graph lowered = pass(pass(graph, split_attention), [&](Builder& b, const Node& node, const Values& inputs) {
    return lower_types(b, node, inputs, adapter);
  });
  return pass(pass(lowered, expand_node), shape_reduction);
}

double neutral_of(ReduceOp op, DType dtype) {
  return dtype == DType::kBool ? neutral(op, 0., 1.) : neutral(op, -HUGE_VAL, HUGE_VAL);
}

bool is_global_pool(const Node& node) {
  const auto* pool = node.as<Pool2d>();
  return pool != nullptr && !pool->window.is_padded() && pool->window.height.size == node.inputs[0].dim(1) &&
         pool->window.width.size == node.inputs[0].dim(2);
}

bool is_depthwise(const Node& node) {
  const auto* conv = node.as<Conv2d>();
  return conv != nullptr && conv->groups == node.inputs[0].dim(3) &&
         (conv->groups > 1 || conv->layout == FilterLayout::kIhwo);
}

}  // namespace tensorlane::webgpu
