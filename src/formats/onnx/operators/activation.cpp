// Activations, and the softmaxes.
#include "formats/onnx/operators/activation.h"

#include <cmath>
#include <limits>

#include "formats/onnx/operators/formulas.h"
#include "ops/logarithms.h"

namespace tensorlane::onnx {
namespace {

constexpr float kSeluAlpha = 1.67326319217681884765625F;
constexpr float kSeluGamma = 1.05070102214813232421875F;

Value with_alpha(Builder& b, UnaryOp op, Value x, double alpha) { return b.unary({op, static_cast<float>(alpha)}, x); }

Value above(Builder& b, Value x, double threshold, Value then, Value otherwise) {
  return b.select(b.binary(BinaryOp::kGreater, x, like(b, x, threshold)), then, otherwise);
}

// The operator is one that `activate` knows, and its attributes are the parameters.
Value named(Builder& b, const Operator& op) {
  const std::string_view name = op.step().lowering->name;
  const char* second = name == "Selu" ? "gamma" : "beta";
  return activate(b, op.input(0), name, std::array{op.get_float("alpha", NAN), op.get_float(second, NAN)});
}

// A node's bounds are float32 and in order. If the least is above the greatest, all results are the greatest. A bound
// that is left out is the largest finite number, so it clips an infinity.
Value clip(Builder& b, const Operator& op) {
  Value x = op.input(0);
  std::array<Value, 2> limits{op.optional_input(1), op.optional_input(2)};
  std::array ends{-HUGE_VAL, HUGE_VAL};
  bool are_bounds = x.dtype() == DType::kFloat32;
  for (size_t i = 0; i < 2; ++i) {
    constexpr float kLargest = std::numeric_limits<float>::max();
    if (op.opset() < 11 || (!limits[i] && x.dtype() == DType::kFloat32))
      limits[i] = like(b, x, i == 0 ? op.get_float("min", -kLargest) : op.get_float("max", kLargest));
    if (!limits[i]) continue;
    limits[i] = b.reshape(limits[i], {});
    are_bounds &= limits[i].is_constant() && is_float(limits[i].dtype());
    if (are_bounds) ends[i] = read_reals(limits[i].constant().tensor())[0];
  }
  if (are_bounds && ends[0] <= ends[1]) return b.clamp(x, {static_cast<float>(ends[0]), static_cast<float>(ends[1])});
  if (limits[0]) x = b.binary(BinaryOp::kMax, x, limits[0]);
  return limits[1] ? b.binary(BinaryOp::kMin, x, limits[1]) : x;
}

Value celu(Builder& b, const Operator& op) {
  const double alpha = op.get_float("alpha", 1);
  const Value x = op.input(0);
  if (alpha > 0) return times(b, b.unary(UnaryOp::kElu, times(b, x, 1 / alpha)), alpha);
  return above(b, x, 0, x, times(b, each_real(b, times(b, x, 1 / alpha), std::expm1), alpha));
}

Value gelu(Builder& b, const Operator& op) {
  return b.unary(op.get_choice("approximate", {"none", "tanh"}) == 0 ? UnaryOp::kGelu : UnaryOp::kGeluTanh,
                 op.input(0));
}

Value mish(Builder& b, const Operator& op) {
  return b.mul(op.input(0), b.unary(UnaryOp::kTanh, b.unary(UnaryOp::kSoftplus, op.input(0))));
}

Value prelu(Builder& b, const Operator& op) { return b.binary(BinaryOp::kPrelu, op.input(0), op.input(1)); }

Value shrink(Builder& b, const Operator& op) {
  const DType dtype = op.input(0).dtype();
  const Value x = is_float(dtype) ? op.input(0) : b.convert(op.input(0), DType::kFloat64);
  const Value size = b.unary(UnaryOp::kAbs, x);
  const Value moved = b.sub(x, times(b, b.unary(UnaryOp::kSign, x), op.get_float("bias", 0)));
  return b.convert(above(b, size, op.get_float("lambd", 0.5), moved, like(b, x, 0)), dtype);
}

// The next three were experiments that the standard dropped in opset 10. onnxruntime has kept them, and Core ML's
// converter wrote them.
Value affine(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  return b.add(times(b, x, op.get_float("alpha", 1)), like(b, x, op.get_float("beta", 0)));
}

template <UnaryOp kOp>
Value stretched(Builder& b, const Operator& op) {
  return times(b, b.unary(kOp, times(b, op.input(0), op.get_float("beta", 1))), op.get_float("alpha", 1));
}

Value image_scaler(Builder& b, const Operator& op) {
  const Value scaled = times(b, op.input(0), op.get_float("scale", 1));
  const Reals& bias = op.get_floats("bias");
  if (bias.empty()) return scaled;
  return b.add(scaled, b.constant(Tensor::of_reals({DType::kFloat32, {std::ssize(bias), 1, 1}}, bias)))
      .require_shape(scaled.shape());
}

Value swish_of_input(Builder& b, const Operator& op) { return swish(b, op.input(0), op.get_float("alpha", 1)); }

template <Lowering::One kGate>
Value gated(Builder& b, const Operator& op) {
  return b.mul(kGate(b, op), op.input(1).require_shape(op.input(0).shape()));
}

Value hardmax_along(Builder& b, Value x, int64_t axis) {
  const size_t resolved = resolve_axis(axis, x.rank());
  const Value best = b.expand_dims(b.arg_extreme(x, axis, true, DType::kInt64), static_cast<int64_t>(resolved));
  return b.convert(b.binary(BinaryOp::kEqual, best, positions_along(b, x.rank(), resolved, x.dim(axis))), x.element());
}

// Before opset 13, the axis and all those after it count as one.
template <Value (*kAlong)(Builder&, Value, int64_t)>
Value normalized(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const size_t axis = resolve_axis(op.get_int("axis", op.opset() < 13 ? 1 : -1), x.rank());
  if (op.opset() >= 13 || axis + 1 == x.rank()) return kAlong(b, x, static_cast<int64_t>(axis));
  return b.reshape(kAlong(b, flattened_at(b, x, axis), 1), x.shape());
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"Affine", affine},
    {"Celu", celu},
    {"Clip", clip},
    {"Elu", named},
    {"GeGLU", gated<gelu>},
    {"Gelu", gelu},
    {"HardSigmoid", named},
    {"HardSwish", named},
    {"Hardmax", normalized<hardmax_along>},
    {"ImageScaler", image_scaler},
    {"LeakyRelu", named},
    {"LogSoftmax", normalized<log_softmax_along>},
    {"Mish", mish},
    {"PRelu", prelu},
    {"ParametricSoftplus", stretched<UnaryOp::kSoftplus>},
    {"Relu", named},
    {"ScaledTanh", stretched<UnaryOp::kTanh>},
    {"Selu", named},
    {"Shrink", shrink},
    {"Sigmoid", named},
    {"Softmax", normalized<softmax_along>},
    {"Softplus", named},
    {"Softsign", named},
    {"SwiGLU", gated<swish_of_input>},
    {"Swish", swish_of_input},
    {"Tanh", named},
    {"ThresholdedRelu", named},
});

}  // namespace

// A parameter that is NaN counts as left out.
Value activate(Builder& b, Value x, std::string_view name, std::span<const double> parameters) {
  const auto parameter = [&](size_t i, float otherwise) {
    return i < parameters.size() && !std::isnan(parameters[i]) ? static_cast<float>(parameters[i]) : otherwise;
  };
  if (name == "Relu") return b.clamp(x, {.min = 0});
  if (name == "Sigmoid") return b.unary(UnaryOp::kSigmoid, x);
  if (name == "Tanh") return b.unary(UnaryOp::kTanh, x);
  if (name == "Clip") return b.clamp(x, {parameter(0, -INFINITY), parameter(1, INFINITY)});
  if (name == "LeakyRelu") return with_alpha(b, UnaryOp::kLeakyRelu, x, parameter(0, 0.01F));
  if (name == "Elu") return with_alpha(b, UnaryOp::kElu, x, parameter(0, 1));
  if (name == "Selu")
    return times(b, with_alpha(b, UnaryOp::kElu, x, parameter(0, kSeluAlpha)), parameter(1, kSeluGamma));
  if (name == "HardSigmoid")
    return b.add(times(b, x, parameter(0, 0.2F)), like(b, x, parameter(1, 0.5F)), {.bounds = {0, 1}});
  if (name == "HardSwish") return b.unary(UnaryOp::kHardSwish, x);
  if (name == "Softplus") return b.unary(UnaryOp::kSoftplus, x);
  if (name == "Softsign") return b.div(x, b.add(b.unary(UnaryOp::kAbs, x), like(b, x, 1)));
  if (name == "ThresholdedRelu") return above(b, x, parameter(0, 1), x, like(b, x, 0));
  unsupported("the activation ", quote(name), " is not supported");
}

Value swish(Builder& b, Value x, double alpha) { return b.mul(x, b.unary(UnaryOp::kSigmoid, times(b, x, alpha))); }

Value softmax_along(Builder& b, Value x, int64_t axis) {
  const Ints order = swapped_with_last(x.rank(), axis);
  return b.transpose(b.softmax(b.transpose(x, order)), order);
}

Value log_softmax_along(Builder& b, Value x, int64_t axis) {
  const Value shifted = b.sub(x, b.reduce(ReduceOp::kMax, x, {axis}, true));
  return b.sub(shifted, log_of_sum(b, b.unary(UnaryOp::kExp, shifted), {axis}, true));
}

Family activation_operators() { return kOperators; }

}  // namespace tensorlane::onnx
