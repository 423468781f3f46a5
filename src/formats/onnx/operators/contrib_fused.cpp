// The operators of com.microsoft that onnxruntime's optimizers make of several standard ones.
#include <algorithm>
#include <cmath>

#include "formats/onnx/operators/activation.h"
#include "formats/onnx/operators/convolution.h"
#include "formats/onnx/operators/formulas.h"
#include "formats/onnx/operators/matrix.h"
#include "formats/onnx/operators/quantization.h"
#include "formats/onnx/operators/windows.h"
#include "ops/norms.h"

namespace tensorlane::onnx {
namespace {

Value gelu(Builder& b, const Operator& op) {
  return b.unary(UnaryOp::kGelu, add_term(b, op.input(0), op.optional_input(1)));
}

Value fast_gelu(Builder& b, const Operator& op) {
  return b.unary(UnaryOp::kGeluTanh, add_term(b, op.input(0), op.optional_input(1)));
}

Value quick_gelu(Builder& b, const Operator& op) { return swish(b, op.input(0), op.get_float("alpha", 1.702F)); }

Value bias_add(Builder& b, const Operator& op) {
  return add_term(b, add_term(b, op.input(0), op.input(1)), op.input(2));
}

Value bias_split_gelu(Builder& b, const Operator& op) {
  const Value x = add_term(b, op.input(0), op.input(1));
  const int64_t half = x.dim(-1) / 2;
  if (x.dim(-1) % 2 != 0) invalid("cannot halve the last axis of ", x.shape());
  return b.mul(b.slice_axis(x, -1, 0, half), b.unary(UnaryOp::kGelu, b.slice_axis(x, -1, half, half)));
}

Value activated(Builder& b, const Operator& op, Value x, std::span<const double> parameters) {
  return op.has("activation") ? activate(b, x, op.get_string("activation"), parameters) : x;
}

Value fused_conv(Builder& b, const Operator& op) {
  const Value y = convolve(b, op, op.input(0), op.input(1), op.optional_input(2));
  return activated(b, op, add_term(b, y, op.optional_input(3)), op.get_floats("activation_params"));
}

// Of the activations, only Selu has a gamma, which is its second parameter. A NaN stands for the default.
Value fused_gemm(Builder& b, const Operator& op) {
  const std::array parameters{op.get_float("activation_alpha", NAN),
                              op.get_float(op.has("activation_gamma") ? "activation_gamma" : "activation_beta", NAN)};
  return activated(b, op, gemm(b, op), parameters);
}

Value fused_matmul(Builder& b, const Operator& op) {
  const auto operand = [&](size_t i, const char* moves_batch, const char* transposes) {
    Value x = op.input(i);
    if (x.rank() < 2) return x;
    // The first axis goes behind those of the batch.
    Ints order = iota(x.rank());
    if (op.get_flag(moves_batch)) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (op.get_flag(transposes)) std::swap(order.back(), order[order.size() - 2]);
    return b.transpose(x, order);
  };
  const Value left = operand(0, "transBatchA", "transA");
  return times(b, multiply(b, left, operand(1, "transBatchB", "transB")), op.get_float("alpha", 1));
}

double epsilon_of(const Operator& op) { return op.get_float("epsilon", 1e-12F); }

Values skip_norm(Builder& b, const Operator& op, NormOp kind) {
  const bool centers = kind == NormOp::kLayer;
  const Value sum = add_term(b, add_term(b, op.input(0), op.optional_input(centers ? 4 : 3)), op.input(1));
  const double epsilon = epsilon_of(op);
  Values results{
      normalize(b, kind, sum, op.input(2), centers ? op.optional_input(3) : Value(), {-1}, epsilon), {}, {}, sum};
  if (op.has_output(1) || op.has_output(2)) {
    const Value mean = b.reduce(ReduceOp::kMean, sum, {-1}, true);
    results[1] = centers ? mean : b.zeros(mean.type());
    const Value power = b.reduce(ReduceOp::kMean, b.unary(UnaryOp::kSquare, b.sub(sum, results[1])), {-1}, true);
    results[2] = b.unary(UnaryOp::kRsqrt, b.add(power, like(b, power, epsilon)));
    // These two are float32 whatever the input is.
    if (op.stored_input(0).dtype() != DType::kFloat32) results[1] = results[2] = {};
  }
  return results;
}

Values skip_layer_norm(Builder& b, const Operator& op) { return skip_norm(b, op, NormOp::kLayer); }

Values skip_rms_norm(Builder& b, const Operator& op) { return skip_norm(b, op, NormOp::kRms); }

// The quantized form has no positions. It has scales for its five weights instead, and then zero points.
Values embed(Builder& b, const Operator& op, bool is_quantized) {
  const auto weights = [&](size_t i) {
    return is_quantized ? dequantize(b, op.input(i), {op.input(i + 6), op.input(i + 11)}) : op.input(i);
  };
  const auto look_up = [&](size_t table, Value ids) {
    op.stored_input(table).require_rank(2);
    return is_quantized ? b.gather(weights(table), ids, 0) : b.widen(b.gather(op.stored_input(table), ids, 0));
  };
  const auto [batch, length] = op.input(0).dims<2>();
  const Value positions = op.has_input(8) && !is_quantized ? op.input(8) : positions_along(b, 2, 1, length);
  Value sum = add_term(b, look_up(2, op.input(0)), look_up(3, positions));
  if (op.has_input(1)) sum = add_term(b, sum, look_up(4, op.input(1)));
  const TensorType lengths{DType::kInt32, {batch}};
  Value kept = b.zeros(lengths);
  if (op.has_input(7)) {
    const Value mask = b.convert(op.input(7).require_shape({batch, length}), DType::kFloat32);
    const Value is_one = b.select(b.binary(BinaryOp::kEqual, mask, b.scalar(1)), b.scalar(1), b.scalar(0));
    kept = b.convert(b.reduce(ReduceOp::kSum, is_one, {1}, false), DType::kInt32);
  }
  return {normalize(b, NormOp::kLayer, sum, weights(5), weights(6), {-1}, epsilon_of(op)), kept, sum};
}

Values embed_floats(Builder& b, const Operator& op) { return embed(b, op, false); }

Values embed_quantized(Builder& b, const Operator& op) { return embed(b, op, true); }

Value group_norm(Builder& b, const Operator& op) {
  const bool is_last = op.get_flag("channels_last", true);
  const Value x = is_last ? channels_first(b, op.input(0)) : op.input(0);
  const auto [batch, channels, height, width] = x.dims<4>();
  const int64_t groups = op.get_int("groups");
  if (groups < 1 || channels % groups != 0) invalid("cannot divide ", channels, " channels into ", groups, " groups");
  const Value rows = b.reshape(x, {batch, groups, channels / groups * height * width});
  Value y = b.reshape(normalize(b, NormOp::kLayer, rows, {}, {}, {2}, op.get_float("epsilon", 1e-5F)), x.shape());
  y = scale_and_shift(b, y, op.input(1), op.input(2), 1);
  if (op.get_flag("activation")) y = swish(b, y, 1);
  return is_last ? channels_last(b, y) : y;
}

constexpr auto kOperators = std::to_array<Lowering>({
    Lowering("BiasAdd", bias_add).contrib(3),
    Lowering("BiasGelu", gelu).contrib(2),
    Lowering("BiasSplitGelu", bias_split_gelu).contrib(2),
    Lowering("EmbedLayerNormalization", embed_floats).contrib(9, "epsilon mask_index_type"),
    Lowering("FastGelu", fast_gelu).contrib(2),
    Lowering("FusedConv", fused_conv)
        .contrib(4, "activation activation_params auto_pad dilations group kernel_shape pads strides"),
    Lowering("FusedGemm", fused_gemm)
        .contrib(3, "activation activation_alpha activation_beta activation_gamma alpha beta transA transB"),
    Lowering("FusedMatMul", fused_matmul).contrib(2, "alpha transA transB transBatchA transBatchB"),
    Lowering("Gelu", gelu).contrib(1),
    Lowering("GroupNorm", group_norm).contrib(3, "activation channels_last epsilon groups"),
    Lowering("QEmbedLayerNormalization", embed_quantized).contrib(18, "epsilon"),
    Lowering("QuickGelu", quick_gelu).contrib(1, "alpha"),
    Lowering("SkipLayerNormalization", skip_layer_norm).contrib(5, "epsilon"),
    Lowering("SkipSimplifiedLayerNormalization", skip_rms_norm).contrib(4, "epsilon"),
    Lowering("TransposeMatMul", fused_matmul).contrib(2, "alpha transA transB"),
});

}  // namespace

Family contrib_fused_operators() { return kOperators; }

}  // namespace tensorlane::onnx
