#include "passes/float_expansion.h"

#include <algorithm>
#include <limits>

#include "ops/rows.h"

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

// The factor of a 16-bit layer has only 15 bits, which is worth a step of its result. The weights' scales take that in.
Value with_integer_factors(Builder& b, const Node& node, Value weights) {
  const ElementType& x = node.inputs[0].element();
  const ElementType& y = node.output().element();
  if (!y.is_quantized() || !has_wide_sums(x.dtype(), node.bias() ? node.bias().dtype() : DType::kInt64)) return weights;
  Quantization quantization = *weights.element().quantization();
  for (float& scale : quantization.scales) {
    const double factor = FixedPoint(double{x.scale()} * scale / y.scale()).wide_factor();
    if (const auto rounded = static_cast<float>(factor * y.scale() / x.scale()); std::isnormal(rounded))
      scale = rounded;
  }
  return b.reinterpret(weights, ElementType(weights.dtype(), quantization));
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

Value round_input(Builder& b, const Node& node, Value x) {
  // A convolution's rows are whole images.
  const Shape rows = node.as<MatMul>() != nullptr ? Shape{-1, x.dim(-1)} : Shape{x.dim(0), -1};
  return b.reshape(round_rows(b, b.reshape(x, rows), dynamic_range_of(node.op)), x.shape());
}

Values expand_to_float(Builder& b, const Node& node, const Values& inputs) {
  Values operands = inputs;
  if (has_weights(node.op) && inputs[0].element().is_quantized()) {
    operands[1] = with_integer_factors(b, node, inputs[1]);
    // A product of two activations, or of batches of matrices, is no layer, and would only be slowed by a bias of
    // zeros.
    const bool is_layer = node.as<MatMul>() == nullptr || (inputs[1].is_constant() && inputs[1].rank() == 2);
    if (node.bias() || is_layer) operands = {operands[0], operands[1], quantized_bias(b, node, operands)};
  }
  if (dynamic_range_of(node.op) != DynamicRange::kNone && inputs[0].count() > 0)
    operands[0] = round_input(b, node, inputs[0]);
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
