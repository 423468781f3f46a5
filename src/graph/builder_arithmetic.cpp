// The builder's nodes that compute.
#include <algorithm>

#include "base/error.h"
#include "graph/builder.h"
#include "graph/shape_rules.h"
#include "graph/size_conflict.h"

namespace tensorlane {
namespace {

void require_real(Value x) {
  if (!x.element().is_real()) malformed("expected float or quantized values, found ", x.type());
}

void require_numbers(DType dtype) {
  if (is_complex(dtype) || dtype == DType::kString) unsupported("cannot compute this with ", dtype, " values");
}

void require_alike(const ElementType& a, const ElementType& b) {
  if (a.is_per_channel() || b.is_per_channel()) unsupported("only weights can have a scale for each channel");
  if (a != b && !(a.is_real() && b.is_real())) malformed("cannot mix ", a, " with ", b);
}

bool takes_integers(UnaryOp op) {
  using enum UnaryOp;
  return op == kAbs || op == kClamp || op == kNeg || op == kSign || op == kSquare;
}

}  // namespace

size_t output_channel_axis(const Op& op, size_t weights_rank) {
  if (const auto* matmul = std::get_if<MatMul>(&op)) return weights_rank - (matmul->transpose_b ? 2 : 1);
  const auto* conv = std::get_if<Conv2d>(&op);
  return conv != nullptr && conv->layout == FilterLayout::kIhwo ? 3 : 0;
}

DynamicRange dynamic_range_of(const Op& op) {
  if (const auto* matmul = std::get_if<MatMul>(&op)) return matmul->dynamic_range;
  if (const auto* conv = std::get_if<Conv2d>(&op)) return conv->dynamic_range;
  const auto* transposed = std::get_if<ConvTranspose2d>(&op);
  return transposed != nullptr ? transposed->dynamic_range : DynamicRange::kNone;
}

bool has_weights(const Op& op) {
  return std::holds_alternative<Conv2d>(op) || std::holds_alternative<ConvTranspose2d>(op) ||
         std::holds_alternative<MatMul>(op);
}

Value Builder::emit_arithmetic(Op op, const Values& inputs, const Shape& shape, const Result& result) {
  const ElementType element = result.element.value_or(inputs[0].element());
  require_numbers(element.dtype());
  for (const Value input : inputs) require_alike(input.element(), element);
  return emit_one(std::move(op), inputs, {element, shape}, result.bounds);
}

Value Builder::emit_weighted(Op op, Value x, Value weights, Value bias, const Shape& shape, const Result& result) {
  const ElementType element = result.element.value_or(x.element());
  require_real(x);
  require_alike(x.element(), element);
  const bool integer = x.element().is_quantized();
  const bool dynamic = dynamic_range_of(op) != DynamicRange::kNone;
  if (integer || dynamic ? !weights.element().is_quantized() : !is_float(weights.dtype())) {
    malformed("cannot multiply ", x.type(), " by ", weights.type());
  }
  if (dynamic && x.dtype() != DType::kFloat32) malformed("a dynamic range needs float32, not ", x.type());
  if (weights.element().is_per_channel() &&
      weights.element().quantization()->axis != output_channel_axis(op, weights.rank())) {
    unsupported("the weights' scales run along axis ", weights.element().quantization()->axis, ", not the outputs'");
  }
  Values inputs{x, weights};
  if (bias) {
    if (bias.shape() != Shape{shape.back()})
      sizes_conflict(element_count(bias.shape()), shape.back(), "the bias ", bias.shape(),
                     " does not match the result ", shape);
    if (integer ? !is_integer(bias.dtype()) : !is_float(bias.dtype())) {
      malformed("the input ", x.type(), " cannot have the bias ", bias.type());
    }
    inputs.push_back(reinterpret(bias, bias.dtype()));
  }
  return emit_one(std::move(op), inputs, {element, shape}, result.bounds);
}

Value Builder::unary(Unary op, Value x, const Result& result) {
  if (!takes_integers(op.op)) require_real(x);
  return emit_arithmetic(op, {x}, x.shape(), result);
}

Value Builder::clamp(Value x, Bounds bounds) {
  return bounds.is_open() ? x : unary(UnaryOp::kClamp, x, {.bounds = bounds});
}

Value Builder::binary(BinaryOp op, Value a, Value b, const Result& result) {
  using enum BinaryOp;
  const Shape shape = broadcast_shape(a.shape(), b.shape());
  if (is_comparison(op)) {
    require_alike(a.element(), b.element());
    if (a.dtype() != DType::kString || (op != kEqual && op != kNotEqual)) require_numbers(a.dtype());
    return emit_one(Binary{op}, {a, b}, {DType::kBool, shape});
  }
  if (op == kAtan2) require_real(a);
  if ((op == kXor || op == kShiftRight) && a.element().is_real()) malformed("expected integers, found ", a.type());
  if (!a.element().is_real() && !b.element().is_real() && element_count(shape) > 0 &&
      (op == kDiv || op == kFloorDiv || op == kFloorMod || op == kPow)) {
    for (const int64_t number : constant_integers(b)) op == kPow ? check_exponent(number) : check_divisor(number);
  }
  return emit_arithmetic(Binary{op}, {a, b}, shape, result);
}

Value Builder::convert(Value x, const ElementType& element) {
  if (x.element() == element) return x;
  require_numbers(x.dtype());
  require_numbers(element.dtype());
  return emit_one(Convert{}, {x}, {element, x.shape()});
}

Value Builder::dequantize(Value x) {
  return x.element().is_quantized() || is_half(x.dtype()) ? convert(x, DType::kFloat32) : x;
}

Value Builder::narrow(Value x, DType dtype) {
  const Value y = convert(x, dtype);
  wide_forms_.resize(graph_.values.size());
  wide_forms_[y.id()] = x;
  return y;
}

Value Builder::widen(Value x) {
  if (!is_half(x.dtype())) return x;
  wide_forms_.resize(graph_.values.size());
  if (!wide_forms_[x.id()]) wide_forms_[x.id()] = convert(x, DType::kFloat32);
  return wide_forms_[x.id()];
}

Value Builder::softmax(Value x, const Result& result, Denormals denormals, double fine_scale) {
  require_real(x);
  if (x.rank() == 0) invalid("a softmax needs an axis");
  return emit_arithmetic(Softmax{denormals, fine_scale}, {x}, x.shape(), result);
}

Value Builder::reduce(ReduceOp op, Value x, const Ints& axes, bool keep_axes, const Result& result) {
  const Shape shape = reduce_shape(x.shape(), axes, keep_axes);
  // TFLite rounds even a product of one factor in its own way.
  if (axes.empty() && is_exact() && op == ReduceOp::kProduct && x.element().is_quantized())
    return reshape(reduce(op, reshape(x, {1, x.count()}), {0}, false, result), shape);
  if (axes.empty()) return unary(UnaryOp::kClamp, x, result);
  return emit_arithmetic(Reduce{op, sorted_axes(axes, x.rank())}, {x}, shape, result);
}

Value Builder::arg_extreme(Value x, int64_t axis, bool largest, DType index) {
  require_numbers(x.dtype());
  if (!is_integer(index)) malformed("a position cannot be ", index);
  const TensorType type{index, reduce_shape(x.shape(), {axis}, false)};
  return x.dim(axis) == 0 ? zeros(type) : emit_one(ArgExtreme{resolve_axis(axis, x.rank()), largest}, {x}, type);
}

Value Builder::top_k(Value x, int64_t k, bool largest) {
  require_numbers(x.dtype());
  if (k < 0 || k > x.dim(-1)) invalid("cannot take the top ", k, " of ", x.shape());
  return emit_one(TopK{largest}, {x}, {DType::kInt32, joined(axes_between(x.shape(), 0, x.rank() - 1), {k})});
}

Value Builder::cumsum(Value x, int64_t axis, bool exclusive, const Result& result) {
  return emit_arithmetic(Cumsum{resolve_axis(axis, x.rank()), exclusive}, {x}, x.shape(), result);
}

Value Builder::conv2d(Value x, Value filter, Value bias, const Conv2d& conv, const Result& result) {
  return emit_weighted(conv, x, filter, bias, conv2d_shape(x.shape(), filter.shape(), conv), result);
}

Value Builder::conv_transpose2d(Value x, Value filter, Value bias, const ConvTranspose2d& conv, int64_t height,
                                int64_t width, const Result& result) {
  const Shape shape = conv_transpose2d_shape(x.shape(), filter.shape(), conv.window, height, width);
  return emit_weighted(conv, x, filter, bias, shape, result);
}

Value Builder::matmul(Value a, Value b, Value bias, MatMul matmul, const Result& result) {
  return emit_weighted(matmul, a, b, bias, matmul_shape(a.shape(), b.shape(), matmul.transpose_b), result);
}

Value Builder::pool2d(Value x, const Pool2d& pool, const Result& result) {
  require_real(x);
  return emit_arithmetic(pool, {x}, pool2d_shape(x.shape(), pool.window), result);
}

Value Builder::resize(Value x, Resize resize, int64_t height, int64_t width) {
  const auto [batch, input_height, input_width, channels] = x.dims<4>();
  if (std::min({height, width, input_height, input_width}) < 1) {
    invalid("cannot resize ", x.shape(), " to ", height, "x", width);
  }
  if (resize.linear) {
    require_real(x);
    return emit_arithmetic(resize, {x}, {batch, height, width, channels}, {});
  }
  return emit_movement(resize, {x}, {batch, height, width, channels});
}

}  // namespace tensorlane
