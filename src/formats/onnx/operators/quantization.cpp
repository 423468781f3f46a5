// Linear quantization. An operator with a quantized result is lowered in float, between a dequantization and a
// quantization, so that `fuse_quantization` gives it the same integer kernels as a network that spells those out.
#include "formats/onnx/operators/quantization.h"

#include <algorithm>

#include "formats/onnx/operators/convolution.h"
#include "formats/onnx/operators/matrix.h"
#include "formats/onnx/operators/windows.h"
#include "graph/shape_rules.h"
#include "ops/norms.h"
#include "ops/quantization.h"

namespace tensorlane::onnx {
namespace {

// A float32 holds any sum of this many products of bytes.
constexpr int64_t kMostExactTerms = (1 << 24) / (255 * 255);

// Gives a parameter the rank of `x`.
Value aligned(Builder& b, Value parameter, Value x, int64_t axis) {
  if (parameter.count() == 1) return b.reshape(parameter, Shape(x.rank(), 1));
  if (parameter.rank() == 1) parameter = along_axis(b, parameter, x, axis);
  if (parameter.rank() > x.rank()) invalid(parameter.type(), " cannot scale ", x.type());
  return b.reshape(parameter, joined(Shape(x.rank() - parameter.rank(), 1), parameter.shape()));
}

LinearQuantization parameters_for(Builder& b, Value x, const Scaling& scaling, DType stored, int64_t axis,
                                  int64_t block) {
  if (!is_integer(stored) || size_of(stored) > 4 || !is_float(scaling.scale.dtype()))
    malformed(stored, " cannot be quantized by ", scaling.scale.type());
  if (block < 0) malformed("the block_size cannot be ", block);
  const bool is_blocked = block > 0 && scaling.scale.count() != 1;
  const auto lay_out = [&](Value parameter) {
    return is_blocked && parameter.count() != 1 ? parameter : aligned(b, parameter, x, axis);
  };
  LinearQuantization p{lay_out(scaling.scale), {}, Shape(x.rank(), 1)};
  p.zero_points = lay_out(scaling.zero_point ? scaling.zero_point.require_dtype(stored) : b.scalar(0, stored));
  if (p.zero_points.count() != 1) {
    const Shape shape = broadcast_shape(p.scales.shape(), p.zero_points.shape());
    p.scales = b.broadcast(p.scales, shape);
    p.zero_points = b.broadcast(p.zero_points, shape);
  }
  p.scales.require_rank(x.rank());
  if (is_blocked) p.block[resolve_axis(axis, x.rank())] = std::min<int64_t>(block, INT32_MAX);
  for (size_t i = 0; i < x.rank(); ++i) {
    const int64_t size = x.shape()[i];
    if (p.scales.shape()[i] == 1 && p.block[i] == 1) {
      p.block[i] = std::max<int64_t>(size, 1);
    } else if (p.scales.shape()[i] != (size + p.block[i] - 1) / p.block[i]) {
      invalid(scaling.scale.type(), " cannot scale ", x.type());
    }
  }
  return p;
}

void require_bytes(Value x, Value zero_point) {
  if (x.dtype() != DType::kInt8 && x.dtype() != DType::kUint8) malformed("expected bytes, found ", x.type());
  if (zero_point) zero_point.require_dtype(x.dtype());
}

// Gives bytes less their zero point, as float32.
Value centered(Builder& b, Value x, Value zero_point, int64_t axis) {
  require_bytes(x, zero_point);
  const Value steps = b.convert(x, DType::kFloat32);
  if (!zero_point) return steps;
  return b.sub(steps, b.convert(aligned(b, zero_point, x, axis), DType::kFloat32)).require_shape(x.shape());
}

// The operands of a product of bytes. It goes to the integer kernels if the weights are constants.
struct IntegerProduct {
  // `left` has been centered. The weights' zero points may run along `axis`.
  IntegerProduct(Builder& b, Value left, Value right, Value right_zero, int64_t axis) : x(left) {
    require_bytes(right, right_zero);
    const bool is_listed = !right_zero || right_zero.count() == 1 || right_zero.rank() == 1;
    const auto element = right.is_constant() && right.rank() > 1 && is_listed
                             ? parameters_for(b, right, {b.scalar(1), right_zero}, right.dtype(), axis, 0).element()
                             : std::nullopt;
    weights = element ? b.reinterpret(right, *element) : centered(b, right, right_zero, axis);
    if (element) range = DynamicRange::kCentered;
  }

  // Gives a type that holds sums of so many terms exactly. `skip_integers` narrows it where they are cast to float32.
  static Result exact(int64_t terms) { return {terms <= kMostExactTerms ? DType::kFloat32 : DType::kFloat64}; }

  Value x;
  Value weights;
  DynamicRange range = DynamicRange::kNone;
};

// `x` has been centered.
Value scaled_product(Builder& b, Value x, Value scale, const Quantized& y) {
  const IntegerProduct p(b, x, y.values, y.scaling.zero_point, -1);
  const Value sums = multiply(b, x, p.weights, {false, p.range});
  const Value scales = b.mul(aligned(b, scale, sums, -2), aligned(b, y.scaling.scale, sums, -1));
  return b.mul(sums, scales).require_shape(sums.shape());
}

// Spreads the range of `x` over that of a uint8. The values and the zero point stay float32.
Quantized quantize_dynamically(Builder& b, Value x) {
  constexpr Bounds kByte{0, 255};
  const auto extreme = [&](ReduceOp reduction, Bounds bounds) {
    return b.reshape(b.reduce(reduction, x.require_dtype(DType::kFloat32), iota(x.rank()), true, {{}, bounds}), {});
  };
  const Value low = extreme(ReduceOp::kMin, {.max = 0});
  const Value range = b.sub(extreme(ReduceOp::kMax, {.min = 0}), low);
  const Value scale =
      b.select(b.binary(BinaryOp::kEqual, range, b.scalar(0)), b.scalar(1), b.div(range, b.scalar(255)));
  const Value zero_point = b.unary(UnaryOp::kRoundEven, b.div(b.sub(b.scalar(0), low), scale), {{}, kByte});
  return {b.add(b.unary(UnaryOp::kRoundEven, b.div(x, scale)), zero_point, {{}, kByte}), {scale, zero_point}};
}

Value matmul_integer(Builder& b, const Operator& op) {
  const IntegerProduct p(b, centered(b, op.input(0), op.optional_input(2), -2), op.input(1), op.optional_input(3), -1);
  return b.convert(multiply(b, p.x, p.weights, {false, p.range}, IntegerProduct::exact(p.x.dim(-1))), DType::kInt32);
}

Value conv_integer(Builder& b, const Operator& op) {
  const Value zero_point = op.optional_input(2);
  if (zero_point && zero_point.count() != 1) invalid("the input cannot have the zero points ", zero_point.shape());
  const IntegerProduct p(b, centered(b, op.input(0), zero_point, 0), op.input(1), op.optional_input(3), 0);
  const Result result = IntegerProduct::exact(element_count(axes_between(p.weights.shape(), p.weights.rank() > 0)));
  // A volume is convolved in several parts, whose sums are then added.
  if (p.x.rank() > 4) {
    const auto wide = [&](Value operand) { return b.convert(operand, *result.element); };
    return b.convert(convolve(b, op, wide(p.x), wide(p.weights), {}), DType::kInt32);
  }
  return b.convert(convolve(b, op, p.x, p.weights, {}, result, p.range), DType::kInt32);
}

Values dynamic_quantize_linear(Builder& b, const Operator& op) {
  const auto [values, scaling] = quantize_dynamically(b, op.input(0));
  return {b.convert(values, DType::kUint8), scaling.scale, b.convert(scaling.zero_point, DType::kUint8)};
}

Value quantized_matmul(Builder& b, const Operator& op) {
  return quantized_result(b, op, multiply(b, dequantized_input(b, op, 0, -2), dequantized_input(b, op, 3, -1)), 6);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"ConvInteger", conv_integer},
    {"DequantizeLinear", dequantize_linear, Lowering::kAsStored},
    {"DynamicQuantizeLinear", dynamic_quantize_linear},
    {"MatMulInteger", matmul_integer},
    {"QLinearConv", quantized_convolution},
    {"QLinearMatMul", quantized_matmul},
    {"QuantizeLinear", quantize_linear},
});

}  // namespace

Scaling scaling_at(const Operator& op, size_t first) { return {op.input(first), op.optional_input(first + 1)}; }

Value dequantize(Builder& b, Value x, const Scaling& scaling, int64_t axis, int64_t block) {
  return parameters_for(b, x, scaling, x.dtype(), axis, block).dequantize(b, x);
}

Value quantize(Builder& b, Value x, const Scaling& scaling, DType stored, int64_t axis, int64_t block) {
  return parameters_for(b, x, scaling, stored, axis, block).quantize(b, x);
}

Value dequantized_input(Builder& b, const Operator& op, size_t first, int64_t axis) {
  return dequantize(b, op.input(first), scaling_at(op, first + 1), axis);
}

Value quantized_result(Builder& b, const Operator& op, Value y, size_t first, size_t like) {
  const Scaling scaling = scaling_at(op, first);
  if (scaling.scale.count() != 1) invalid("the result cannot have the scales ", scaling.scale.shape());
  return quantize(b, y, scaling, (scaling.zero_point ? scaling.zero_point : op.input(like)).dtype());
}

Value dequantized_bias(Builder& b, Value bias, Value x_scale, Value weights_scale) {
  return bias ? dequantize(b, bias.require_dtype(DType::kInt32), {b.mul(x_scale, weights_scale), {}}, -1) : bias;
}

Value multiply_quantized(Builder& b, const Quantized& x, const Quantized& y) {
  return scaled_product(b, centered(b, x.values, x.scaling.zero_point, -2), x.scaling.scale, y);
}

Value multiply_dynamically(Builder& b, Value x, const Quantized& y) {
  const auto [steps, scaling] = quantize_dynamically(b, x);
  return scaled_product(b, b.sub(steps, scaling.zero_point), scaling.scale, y);
}

Value quantize_linear(Builder& b, const Operator& op) {
  Scaling scaling = scaling_at(op, 1);
  const DType stored = op.get_dtype("output_dtype", scaling.zero_point ? scaling.zero_point.dtype() : DType::kUint8);
  const DType precision = op.get_dtype("precision", DType::kFloat32);
  if (!is_float(precision)) unsupported("the precision ", precision, " is not supported");
  scaling.scale = b.convert(scaling.scale, precision);
  return quantize(b, b.convert(op.input(0), precision), scaling, stored, op.get_int("axis", 1),
                  op.get_int("block_size", 0));
}

Value dequantize_linear(Builder& b, const Operator& op) {
  const Scaling scaling = scaling_at(op, 1);
  const DType dtype = op.get_dtype("output_dtype", scaling.scale.dtype());
  const Value y = dequantize(b, op.input(0), scaling, op.get_int("axis", 1), op.get_int("block_size", 0));
  return is_half(dtype) ? b.narrow(y, dtype) : y.require_dtype(dtype);
}

Value quantized_convolution(Builder& b, const Operator& op) {
  const bool is_last = op.get_flag("channels_last");
  const Value x = dequantized_input(b, op, 0);
  const Value bias = dequantized_bias(b, op.optional_input(8), b.reshape(op.input(1), {}), op.input(4));
  const Value y = convolve(b, op, is_last ? channels_first(b, x) : x, dequantized_input(b, op, 3), bias);
  return quantized_result(b, op, is_last ? channels_last(b, y) : y, 6);
}

Family quantization_operators() { return kOperators; }

}  // namespace tensorlane::onnx
