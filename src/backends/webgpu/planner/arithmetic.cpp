#include "backends/webgpu/planner/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "backends/webgpu/planner/scalars.h"
#include "base/error.h"

namespace tensorlane::webgpu {
namespace {

// The parts of a node that are parameters.
enum Part : uint8_t { kLeast, kMost, kAlpha, kInputScale, kInputZero, kOutputScale, kOutputZero };

Term float_unary(Shader& shader, const Node& node, const Term& x) {
  const Unary& unary = *node.as<Unary>();
  const auto call = [&](std::string_view function) { return text(function, "(", x, ")"); };
  const auto below_zero = [&](const Term& y) {
    return choose(text(x, " < 0.0"), text(real_parameter(shader, &node, kAlpha, unary.alpha), " * ", y), x);
  };
  switch (unary.op) {
    case UnaryOp::kAbs: return call("abs");
    case UnaryOp::kCeil: return call("ceil");
    case UnaryOp::kClamp: break;
    case UnaryOp::kCos: return text("turned(", x, ", 1u)");
    case UnaryOp::kElu: return below_zero(call("exp_less_one"));
    case UnaryOp::kErf: return call("erf");
    case UnaryOp::kExp: return call("exponential");
    case UnaryOp::kFloor: return call("floor");
    case UnaryOp::kGelu:
    case UnaryOp::kGeluBaseline: return text("0.5 * ", x, " * complement(", x, " * -0.70710678)");
    case UnaryOp::kGeluTanh: return text(x, " * sigmoid(", x, " * (1.59576912 + 0.07135481 * ", x, " * ", x, "))");
    case UnaryOp::kHardSwish: return text(x, " * clamp(", x, " + 3.0, 0.0, 6.0) * (1.0 / 6)");
    case UnaryOp::kLeakyRelu: return below_zero(x);
    case UnaryOp::kLog: return call("logarithm");
    case UnaryOp::kNeg: return text("of_bits(bitcast<u32>(", x, ") ^ 0x80000000u)");
    case UnaryOp::kRoundEven: return call("round");
    case UnaryOp::kRsqrt: return call("inverse_root");
    case UnaryOp::kSigmoid: return call("sigmoid");
    case UnaryOp::kSign: return text("nan_if(", call("is_nan"), ", ", call("sign"), ")");
    case UnaryOp::kSin: return call("sine");
    case UnaryOp::kSoftplus: return call("softplus");
    case UnaryOp::kSqrt: return call("root");
    case UnaryOp::kSquare: return text(x, " * ", x);
    case UnaryOp::kTan: return text(call("sine"), " / turned(", x, ", 1u)");
    case UnaryOp::kTanh: return call("hyperbolic");
  }
  return x;
}

Term integer_unary(const Integers& n, UnaryOp op, const Term& x) {
  Term negated = n.sub(n.literal(0), x);
  switch (op) {
    case UnaryOp::kAbs: return choose(n.is_negative(x), negated, x);
    case UnaryOp::kNeg: return negated;
    case UnaryOp::kSign: return choose(n.is_negative(x), n.literal(-1), n.min(x, n.literal(1)));
    case UnaryOp::kSquare: return n.mul(x, x);
    default: return x;
  }
}

Term float_binary(BinaryOp op, const Term& a, const Term& b) {
  const auto call = [&](std::string_view function) { return text(function, "(", a, ", ", b, ")"); };
  switch (op) {
    case BinaryOp::kAdd: return text(a, " + ", b);
    case BinaryOp::kAtan2: return call("angle");
    case BinaryOp::kDiv: return call("divide");
    case BinaryOp::kFloorDiv: return call("floor_div");
    case BinaryOp::kFloorMod: return call("floor_mod");
    case BinaryOp::kMax: return call("larger");
    case BinaryOp::kMin: return call("smaller");
    case BinaryOp::kMul: return text(a, " * ", b);
    case BinaryOp::kPow: return call("power");
    case BinaryOp::kPrelu: return choose(text(a, " < 0.0"), text(a, " * ", b), a);
    case BinaryOp::kSquaredDifference: return text("(", a, " - ", b, ") * (", a, " - ", b, ")");
    default: return text(a, " - ", b);
  }
}

Term integer_binary(Shader& shader, BinaryOp op, DType dtype, const Term& a, const Term& b) {
  const Integers n(dtype);
  if (op == BinaryOp::kFloorDiv || op == BinaryOp::kFloorMod) {
    const Term quotient = shader.let(n.div(a, b));
    const Term rest = shader.let(n.sub(a, n.mul(quotient, b)));
    const Term is_short =
        text("!", n.equal(rest, n.literal(0)), " & (", n.is_negative(a), " != ", n.is_negative(b), ")");
    return op == BinaryOp::kFloorDiv ? choose(is_short, n.sub(quotient, n.literal(1)), quotient)
                                     : choose(is_short, n.add(rest, b), rest);
  }
  switch (op) {
    case BinaryOp::kAdd: return n.add(a, b);
    case BinaryOp::kDiv: return n.div(a, b);
    case BinaryOp::kMax: return n.max(a, b);
    case BinaryOp::kMin: return n.min(a, b);
    case BinaryOp::kMul: return n.mul(a, b);
    case BinaryOp::kPow: return n.of_long(text("long_pow(", n.to_long(a), ", ", n.to_long(b), ")"));
    case BinaryOp::kPrelu: return choose(n.is_negative(a), n.mul(a, b), a);
    case BinaryOp::kShiftRight: {
      const Term bits =
          n.min(shader.let(n.max(b, n.literal(0))), n.literal(8 * static_cast<int64_t>(size_of(dtype)) - 1));
      return n.of_long(text("long_shift(", n.to_long(a), ", ", n.low_word(bits), ")"));
    }
    case BinaryOp::kSquaredDifference: return n.mul(n.sub(a, b), n.sub(a, b));
    case BinaryOp::kXor: return text("(", a, " ^ ", b, ")");
    default: return n.sub(a, b);
  }
}

Term compare(BinaryOp op, DType dtype, const Term& a, const Term& b) {
  const Integers n(dtype);
  const Term are_numbers = is_float(dtype) ? text("ordered(", a, ", ", b, ")") : "";
  switch (op) {
    case BinaryOp::kEqual: return both(are_numbers, n.equal(a, b));
    case BinaryOp::kGreater: return both(are_numbers, n.less(b, a));
    case BinaryOp::kGreaterEqual: return both(are_numbers, "!" + n.less(a, b));
    case BinaryOp::kLess: return both(are_numbers, n.less(a, b));
    case BinaryOp::kLessEqual: return both(are_numbers, "!" + n.less(b, a));
    default: return "!" + both(are_numbers, n.equal(a, b));
  }
}

Term bounded(Shader& shader, const Node& node, const Term& x, double least, double most, DType dtype) {
  const Term low = real_parameter(shader, &node, kLeast, least, dtype);
  const Term high = real_parameter(shader, &node, kMost, most, dtype);
  if (is_float(dtype)) return text("bounded(", x, ", ", low, ", ", high, ")");
  const Integers n(dtype);
  return n.min(shader.let(n.max(shader.let(x), low)), high);
}

// Gives the float that an element means.
Term real_of(Shader& shader, const Node& node, const Term& x) {
  const ElementType& from = node.inputs[0].element();
  if (is_float(from.dtype())) return x;
  Term real = Integers(from.dtype()).to_float(x);
  if (from.zero_point() != 0)
    real = text("(", real, " - ", real_parameter(shader, &node, kInputZero, from.zero_point()), ")");
  if (from.scale() != 1) real = text(real, " * ", real_parameter(shader, &node, kInputScale, from.scale()));
  return shader.let(real);
}

Term quantize(Shader& shader, const Node& node, Term x) {
  const ElementType& to = node.output().element();
  if (to.scale() != 1) x = text("divide(", x, ", ", real_parameter(shader, &node, kOutputScale, to.scale()), ")");
  const Term steps = text(to.ties_to_even() ? "round(" : "round_away(", x, ") + ",
                          real_parameter(shader, &node, kOutputZero, to.zero_point()));
  const Integers n(to.dtype());
  if (!are_binding(node.bounds, to)) return n.of_float(shader.let(steps));
  const auto [least, most] = stored_range(to, node.bounds);
  return bounded(shader, node, n.of_float(shader.let(steps)), static_cast<double>(least), static_cast<double>(most),
                 to.dtype());
}

Term convert(Shader& shader, const Node& node, const Term& x) {
  const ElementType& from = node.inputs[0].element();
  const ElementType& to = node.output().element();
  const Integers source(from.dtype());
  const Integers target(to.dtype());
  if (!from.is_real() && !to.is_real()) {
    return to.dtype() == DType::kBool ? text("i32(!", source.equal(x, source.literal(0)), ")")
                                      : target.of_long(source.to_long(x));
  }
  Term real = real_of(shader, node, x);
  if (to.is_quantized()) return quantize(shader, node, real);
  if (to.dtype() == DType::kBool) return text("i32(magnitude(", real, ") != 0u)");
  if (is_half(to.dtype())) return decode(encode(real, to.dtype()), to.dtype(), 16);
  return is_float(to.dtype()) ? real : target.of_float(real);
}

}  // namespace

Term compute_element(Shader& shader, const Node& node, std::span<const Term> operands) {
  const Term& a = operands[0];
  if (node.as<Select>() != nullptr) return choose(text(operands[2], " != 0"), a, operands[1]);
  if (node.as<Convert>() != nullptr) return convert(shader, node, a);
  const DType dtype = node.inputs[0].dtype();
  const auto* binary = node.as<Binary>();
  if (binary != nullptr && is_comparison(binary->op))
    return text("i32(", compare(binary->op, dtype, a, operands[1]), ")");
  const auto [least, most] = node.bounds;
  if (is_float(dtype)) {
    const Term y = binary != nullptr ? float_binary(binary->op, a, operands[1]) : float_unary(shader, node, a);
    return node.bounds.is_open() ? y : bounded(shader, node, y, least, most, dtype);
  }
  const Integers n(dtype);
  const Term y = binary != nullptr ? integer_binary(shader, binary->op, dtype, a, operands[1])
                                   : integer_unary(n, node.as<Unary>()->op, a);
  if (node.bounds.is_open()) return n.wrap(y);
  const auto [low, high] = stored_range(dtype, node.bounds);
  return bounded(shader, node, y, static_cast<double>(low), static_cast<double>(high), dtype);
}

Term accumulate(ReduceOp op, DType dtype, const Term& total, const Term& x) {
  const Integers n(dtype);
  if (op == ReduceOp::kSum) return n.add(total, x);
  if (op == ReduceOp::kProduct) return n.mul(total, x);
  const Term beats = op == ReduceOp::kMax ? n.less(total, x) : n.less(x, total);
  return choose(both(is_float(dtype) ? text("!is_nan(", x, ")") : "", beats), x, total);
}

}  // namespace tensorlane::webgpu
