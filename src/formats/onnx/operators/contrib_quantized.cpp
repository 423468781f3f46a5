// The operators of com.microsoft that onnxruntime writes for quantized activations.
#include "formats/onnx/operators/activation.h"
#include "formats/onnx/operators/contrib_weights.h"
#include "formats/onnx/operators/formulas.h"
#include "formats/onnx/operators/pooling.h"
#include "formats/onnx/operators/quantization.h"
#include "formats/onnx/operators/recurrent.h"
#include "formats/onnx/operators/windows.h"
#include "ops/recurrent.h"

namespace tensorlane::onnx {
namespace {

Value binary(Builder& b, const Operator& op, BinaryOp kind) {
  return quantized_result(b, op, b.binary(kind, dequantized_input(b, op, 0), dequantized_input(b, op, 3)), 6);
}

Value add(Builder& b, const Operator& op) { return binary(b, op, BinaryOp::kAdd); }

Value mul(Builder& b, const Operator& op) { return binary(b, op, BinaryOp::kMul); }

Value sigmoid(Builder& b, const Operator& op) {
  return quantized_result(b, op, activate(b, dequantized_input(b, op, 0), "Sigmoid"), 3);
}

Value leaky_relu(Builder& b, const Operator& op) {
  const double alpha = op.get_float("alpha", 0.01F);
  return quantized_result(b, op, activate(b, dequantized_input(b, op, 0), "LeakyRelu", {&alpha, 1}), 3);
}

Value softmax(Builder& b, const Operator& op) {
  const Value x = dequantized_input(b, op, 0);
  const bool flattens = op.get_int("opset") < 13;
  const int64_t axis = op.get_int("axis", flattens ? 1 : -1);
  const Value y = flattens ? b.reshape(b.softmax(flattened_at(b, x, resolve_axis(axis, x.rank()))), x.shape())
                           : softmax_along(b, x, axis);
  return quantized_result(b, op, y, 3);
}

// Each part is requantized by itself, which takes a table or nothing at all. The parts are then joined as bytes.
Value concat(Builder& b, const Operator& op) {
  Values parts;
  for (size_t i = 2; i == 2 || i < op.input_count(); i += 3)
    parts.push_back(dequantize(b, quantized_result(b, op, dequantized_input(b, op, i), 0, i), scaling_at(op, 0)));
  return quantized_result(b, op, b.concat(parts, op.get_int("axis")), 0, 2);
}

Value where(Builder& b, const Operator& op) {
  return quantized_result(b, op, b.select(op.input(0), dequantized_input(b, op, 1), dequantized_input(b, op, 4)), 7, 1);
}

Value pool(Builder& b, const Operator& op, bool is_global) {
  const bool is_last = op.get_flag("channels_last");
  Value x = dequantized_input(b, op, 0);
  if (is_last) x = channels_first(b, x);
  const Value y = is_global ? global_pool(b, ReduceOp::kMean, x) : average_pool(b, op, x);
  return quantized_result(b, op, is_last ? channels_last(b, y) : y, 3);
}

Value local_average(Builder& b, const Operator& op) { return pool(b, op, false); }

Value global_average(Builder& b, const Operator& op) { return pool(b, op, true); }

Value quantized_gemm(Builder& b, const Operator& op) {
  const bool transposes = op.get_flag("transB");
  Value x = dequantized_input(b, op, 0);
  const Value weights = dequantized_input(b, op, 3, transposes ? 0 : 1);
  x.require_rank(2);
  weights.require_rank(2);
  if (op.get_flag("transA")) x = b.swap_last_axes(x);
  const int64_t columns = weights.dim(transposes ? 0 : 1);
  Value addend = op.optional_input(6);
  if (addend && addend.count() == 1) addend = b.broadcast(b.reshape(addend, {}), {columns});
  if (addend && addend.rank() == 2) addend = b.broadcast(addend, {addend.dim(0), columns});
  addend = dequantized_bias(b, addend, b.reshape(op.input(1), {}), op.input(4));
  const bool is_bias = addend && addend.count() == columns;
  Value y = b.matmul(x, weights, is_bias ? b.reshape(addend, {columns}) : Value(), {transposes});
  if (addend && !is_bias) y = b.add(y, addend).require_shape(y.shape());
  y = times(b, y, op.get_float("alpha", 1));
  return op.has_input(7) ? quantized_result(b, op, y, 7) : y;
}

Value dynamic_quantize_matmul(Builder& b, const Operator& op) {
  return add_term(b, multiply_dynamically(b, op.input(0), {op.input(1), scaling_at(op, 2)}), op.optional_input(4));
}

Value matmul_integer_to_float(Builder& b, const Operator& op) {
  const auto operand = [&](size_t i) { return Quantized{op.input(i), {op.input(2 + i), op.optional_input(4 + i)}}; };
  return add_term(b, multiply_quantized(b, operand(0), operand(1)), op.optional_input(6));
}

// The weights are [directions, depth, gates * units]. The hidden state is quantized anew in each step.
Values dynamic_quantize_lstm(Builder& b, const Operator& op) {
  const WeightProduct multiply = [&](const Place& place, Value x, size_t input, int64_t direction) {
    const auto row = [&](size_t i) {
      const Value all = op.input(i);
      return place.use(b.reshape(b.slice_axis(all, 0, direction, 1), axes_between(all.shape(), 1)));
    };
    return multiply_dynamically(place.b, x, {row(input), {row(6 + 2 * input), row(7 + 2 * input)}});
  };
  return lstm(b, op, op.input(2).dim(1), multiply);
}

constexpr auto kOperators = std::to_array<Lowering>({
    Lowering("DequantizeLinear", dequantize_linear, Lowering::kAsStored).contrib(3, "axis"),
    Lowering("DynamicQuantizeLSTM", dynamic_quantize_lstm)
        .contrib(12, "activation_alpha activation_beta activations clip direction hidden_size input_forget"),
    Lowering("DynamicQuantizeMatMul", dynamic_quantize_matmul).contrib(5),
    Lowering("GatherBlockQuantized", gather_blocks).contrib(4, "bits block_size gather_axis quantize_axis"),
    Lowering("MatMulBnb4", matmul_bnb4).contrib(3, "K N block_size quant_type training_mode transB"),
    Lowering("MatMulIntegerToFloat", matmul_integer_to_float).contrib(7),
    Lowering("MatMulNBits", matmul_blocks).contrib(6, "K N accuracy_level bits block_size weight_prepacked"),
    Lowering("QGemm", quantized_gemm).contrib(9, "alpha transA transB"),
    Lowering("QLinearAdd", add).contrib(8),
    Lowering("QLinearAveragePool", local_average)
        .contrib(5, "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides"),
    Lowering("QLinearConcat", concat).contrib(kVariadic, "axis"),
    Lowering("QLinearConv", quantized_convolution)
        .contrib(9, "auto_pad channels_last dilations group kernel_shape pads strides"),
    Lowering("QLinearGlobalAveragePool", global_average).contrib(5, "channels_last"),
    Lowering("QLinearLeakyRelu", leaky_relu).contrib(5, "alpha"),
    Lowering("QLinearMul", mul).contrib(8),
    Lowering("QLinearSigmoid", sigmoid).contrib(5),
    Lowering("QLinearSoftmax", softmax).contrib(5, "axis opset"),
    Lowering("QLinearWhere", where).contrib(9),
    Lowering("QuantizeLinear", quantize_linear).contrib(3, "axis"),
});

}  // namespace

Family contrib_quantized_operators() { return kOperators; }

}  // namespace tensorlane::onnx
