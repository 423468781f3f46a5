#include "backends/webnn/legalize.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/webnn/decompose.h"
#include "passes/float_expansion.h"
#include "passes/rewrite.h"
#include "passes/writing_out.h"

namespace tensorlane::webnn {
namespace {

// WebNN has no method for the other composites.
bool has_layer_normalization(const Node& node, const Limits& limits) {
  const auto* norm = node.as<Normalization>();
  if (norm == nullptr || norm->op != NormOp::kLayer || norm->axes.empty() || !std::isfinite(norm->epsilon))
    return false;
  const auto accepts = [&](std::string_view operand, size_t rank) {
    return limits.accepts("layerNormalization", operand, "float32", rank);
  };
  return std::ranges::all_of(node.inputs, [](Value x) { return x.dtype() == DType::kFloat32; }) &&
         accepts("input", node.output().rank()) && (!norm->has_scale || accepts("scale", norm->axes.size())) &&
         (!norm->has_bias || accepts("bias", norm->axes.size()));
}

// Chromium wants a filter of IHWO if there is one output for each of several groups, and otherwise one of OHWI. It
// would transpose any other itself, and mistake the axis of its scales.
Values reorder_filter(Builder& b, const Node& node, const Values& inputs) {
  const auto* conv = node.as<Conv2d>();
  if (conv == nullptr) return copy_node(b, node, inputs);
  const bool depthwise = conv->groups > 1 && conv->groups == inputs[0].dim(3) && conv->groups == node.output().dim(3);
  Conv2d reordered = *conv;
  reordered.layout = depthwise ? FilterLayout::kIhwo : FilterLayout::kOhwi;
  Values operands = inputs;
  if (reordered.layout != conv->layout) operands[1] = b.transpose(inputs[1], {3, 1, 2, 0});
  return b.emit(reordered, operands, {node.output().type()}, node.bounds);
}

// A product with one matrix becomes a `gemm`, which takes a bias and a transposed matrix, and which browsers fuse.
Values flatten_rows(Builder& b, const Node& node, const Values& inputs) {
  if (node.as<MatMul>() == nullptr || inputs[1].rank() != 2 || inputs[0].count() == 0)
    return reorder_filter(b, node, inputs);
  const Value y = node.output();
  Values operands = inputs;
  operands[0] = b.reshape(inputs[0], {-1, inputs[0].dim(-1)});
  // Chromium would transpose the weights itself, and mistake the axis of their scales.
  MatMul matmul = *node.as<MatMul>();
  if (inputs[1].is_constant() && !std::exchange(matmul.transpose_b, true)) operands[1] = b.swap_last_axes(inputs[1]);
  return {
      b.reshape(b.emit(matmul, operands, {{y.element(), {operands[0].dim(0), y.dim(-1)}}}, node.bounds)[0], y.shape())};
}

// Chromium would fuse int8 weights that have zero points into a kernel that takes none. It leaves uint8 ones alone.
Values with_usable_weights(Builder& b, const Node& node, Values inputs) {
  if (has_weights(node.op) && inputs[0].element().is_quantized() && inputs[1].is_constant() &&
      inputs[1].dtype() == DType::kInt8) {
    Quantization shifted = *inputs[1].element().quantization();
    if (std::ranges::any_of(shifted.zero_points, [](int32_t zero_point) { return zero_point != 0; })) {
      for (int32_t& zero_point : shifted.zero_points) zero_point += 128;
      inputs[1] = b.convert(inputs[1], {DType::kUint8, shifted});
    }
  }
  return flatten_rows(b, node, inputs);
}

Values dequantize_node(Builder& b, const Node& node, const Values& inputs) {
  const auto is_quantized = [](Value value) { return value.element().is_quantized(); };
  const bool mixed =
      inputs[0].element().is_real() && node.output().element().is_real() && inputs[0].dtype() != node.output().dtype();
  const bool expands = mixed || dynamic_range_of(node.op) != DynamicRange::kNone ||
                       std::ranges::any_of(node.inputs, is_quantized) ||
                       std::ranges::any_of(node.outputs, is_quantized);
  const bool stays = node.as<Convert>() != nullptr || node.as<Reshape>() != nullptr || node.as<Opaque>() != nullptr ||
                     node.as<Scan>() != nullptr;
  return expands && !stays ? expand_to_float(b, node, inputs) : copy_node(b, node, inputs);
}

}  // namespace

Graph legalize(const Graph& graph, const Limits& limits, Evaluator evaluator) {
  const Graph flat =
      write_out(graph, evaluator, [&](const Node& node) { return has_layer_normalization(node, limits); });
  const Graph reordered = rewrite(flat, evaluator, with_usable_weights);
  // From here on nothing is folded, so that the browser sees quantized weights as they are.
  return rewrite(rewrite(reordered, nullptr, dequantize_node), nullptr, decompose_node);
}

}  // namespace tensorlane::webnn
