#include "passes/float_expansion.h"

#include <algorithm>
#include <limits>

namespace tensorlane {
namespace {

// Gives an integer bias the scales that it implies. Chromium fuses a quantized convolution only if it has such a bias,
// so a missing one becomes zeros.
Value quantized_bias(Builder& b, const Node& node, const Values& inputs) {
  const ElementType& weights = inputs[1].element();
  Quantization quantization = *weights.quantization();
  for (float& scale : quantization.scales) {
    scale = std::clamp(scale * inputs[0].element().scale(), std::numeric_limits<float>::denorm_min(),
                       std::numeric_limits<float>::max());
  }
  std::ranges::fill(quantization.zero_points, 0);
  quantization.axis = 0;
  const Value bias = node.bias() ? inputs[2] : b.constant(Tensor::zeros({DType::kInt32, {node.output().dim(-1)}}));
  return b.reinterpret(bias, ElementType(bias.dtype(), quantization));
}

Op without_dynamic_range(Op op) {
  std::visit(
      [](auto& kind) {
        if constexpr (requires { kind.dynamic_range; }) kind.dynamic_range = DynamicRange::kNone;
      },
      op);
  return op;
}

}  // namespace

Values expand_to_float(Builder& b, const Node& node, const Values& inputs) {
  Values operands = inputs;
  if (has_weights(node.op) && inputs[0].element().is_quantized()) {
    operands = {inputs[0], inputs[1], quantized_bias(b, node, inputs)};
  }
  for (Value& operand : operands) operand = b.dequantize(operand);
  std::vector<TensorType> types;
  for (const Value output : node.outputs) {
    const bool narrow = output.element().is_real() && output.dtype() != DType::kFloat64;
    types.push_back({narrow ? DType::kFloat32 : output.dtype(), output.shape()});
  }
  // Quantizing saturates, so bounds that the type cannot pass need no clamp.
  const Bounds bounds = are_binding(node.bounds, node.output().element()) ? node.bounds : Bounds{};
  Values results = b.emit(without_dynamic_range(node.op), operands, types, bounds);
  for (size_t i = 0; i < results.size(); ++i) results[i] = b.convert(results[i], node.outputs[i].element());
  return results;
}

}  // namespace tensorlane
