// Methods whose results each depend on one element of each operand.
#include <array>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "formats/recipe/method.h"

namespace tensorlane::recipe {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Value like(Builder& b, Value x, double value) { return b.scalar(value, x.element()); }
Value compare(Builder& b, BinaryOp op, Value x, double value) { return b.binary(op, x, like(b, x, value)); }
Value as_bytes(Builder& b, Value truths) { return b.reinterpret(truths, DType::kUint8); }

Value unary(Builder& b, const MethodCall& call) {
  return b.unary({.op = call.variant<UnaryOp>(), .denormals = Denormals::kExact}, call.input());
}

// Only "tensorlane/webnn" asks for the baseline, since one of the standard's conformance cases is 36 ULP from the
// truth.
Value gelu(Builder& b, const MethodCall& call) {
  return b.unary(call.flag("isBaseline") ? UnaryOp::kGeluBaseline : UnaryOp::kGelu, call.input());
}

Value sloped(Builder& b, const MethodCall& call) {
  const auto op = call.variant<UnaryOp>();
  return b.unary({op, static_cast<float>(call.number("alpha", op == UnaryOp::kElu ? 1 : 0.01))}, call.input());
}

Value identity(Builder& /*b*/, const MethodCall& call) { return call.input(); }

Value cast(Builder& b, const MethodCall& call) { return b.convert(call.input(), call.data_type("dataType")); }

Value reciprocal(Builder& b, const MethodCall& call) { return b.div(b.scalar(1), call.input()); }

Value sign(Builder& b, const MethodCall& call) {
  const Value x = call.input();
  const Value y = b.unary(UnaryOp::kSign, x);
  return is_float(x.dtype()) ? b.select(b.binary(BinaryOp::kEqual, x, x), y, b.scalar(0)) : y;
}

Value softsign(Builder& b, const MethodCall& call) {
  return b.div(call.input(), b.add(b.unary(UnaryOp::kAbs, call.input()), b.scalar(1)));
}

Value affine(Builder& b, const MethodCall& call, double alpha, double beta, Bounds bounds) {
  const Value scaled = b.mul(call.input(), b.scalar(call.number("alpha", alpha)));
  return b.add(scaled, b.scalar(call.number("beta", beta)), {.bounds = bounds});
}

Value linear(Builder& b, const MethodCall& call) { return affine(b, call, 1, 0, {}); }
Value hard_sigmoid(Builder& b, const MethodCall& call) { return affine(b, call, 0.2, 0.5, {0, 1}); }

Value relu(Builder& b, const MethodCall& call) {
  const Value x = call.input();
  return is_float(x.dtype()) ? b.clamp(x, {.min = 0}) : compare(b, BinaryOp::kMax, x, 0);
}

Value clamp(Builder& b, const MethodCall& call) {
  const auto bound = [&](const char* name, double open) {
    return std::isnan(call.number(name, open)) ? Tensor::filled(call.dtype(), open)
                                               : call.scalar(name, call.dtype(), open);
  };
  const Tensor min = bound("minValue", -kInfinity);
  const Tensor max = bound("maxValue", kInfinity);
  const double low = read_reals(min)[0];
  const double high = read_reals(max)[0];
  if (low > high) invalid("minValue, ", low, ", is greater than maxValue, ", high);
  if (is_float(call.dtype())) return b.clamp(call.input(), {static_cast<float>(low), static_cast<float>(high)});
  return b.binary(BinaryOp::kMin, b.binary(BinaryOp::kMax, call.input(), b.constant(min)), b.constant(max));
}

Value binary(Builder& b, const MethodCall& call) {
  const Value y = b.binary(call.variant<BinaryOp>(), call.input(), call.operand("b"));
  return y.dtype() == DType::kBool ? as_bytes(b, y) : y;
}

// A dispatch cannot fail, so an integer that is divided by 0 gives 0.
Value divide(Builder& b, const MethodCall& call) {
  const Value x = call.input();
  const Value divisor = call.operand("b");
  if (is_float(x.dtype())) return b.div(x, divisor);
  const Value is_zero = compare(b, BinaryOp::kEqual, divisor, 0);
  return b.select(is_zero, like(b, x, 0), b.div(x, b.select(is_zero, like(b, x, 1), divisor)));
}

// For integers, a negative power truncates to 0 unless the base is 1 or -1.
Value power(Builder& b, const MethodCall& call) {
  using enum BinaryOp;
  const Value x = call.input();
  const Value exponent = call.operand("b");
  if (exponent.is_constant() && exponent.count() == 1 && exponent.rank() <= x.rank() &&
      read_reals(exponent.constant().tensor())[0] == 2)
    return b.unary(UnaryOp::kSquare, x);
  if (is_float(x.dtype()) || range_of(x.dtype()).min == 0) return b.binary(kPow, x, exponent);
  const Value inverts = compare(b, kLess, exponent, 0);
  const Value y = b.binary(kPow, x, b.select(inverts, compare(b, kFloorMod, exponent, 2), exponent));
  return b.select(b.binary(kMin, inverts, compare(b, kNotEqual, b.unary(UnaryOp::kAbs, x), 1)), like(b, x, 0), y);
}

Value prelu(Builder& b, const MethodCall& call) {
  return b.binary(BinaryOp::kPrelu, call.input(), call.operand("slope"));
}

Value logical(Builder& b, const MethodCall& call) {
  const auto truth = [&](const char* name) { return compare(b, BinaryOp::kNotEqual, call.operand(name), 0); };
  const Value first = truth("a");
  return as_bytes(b, b.binary(call.variant<BinaryOp>(), first, truth("b")));
}

Value logical_not(Builder& b, const MethodCall& call) {
  return as_bytes(b, compare(b, BinaryOp::kEqual, call.input(), 0));
}

Value is_nan(Builder& b, const MethodCall& call) {
  return as_bytes(b, b.binary(BinaryOp::kNotEqual, call.input(), call.input()));
}

Value is_infinite(Builder& b, const MethodCall& call) {
  return as_bytes(b, compare(b, BinaryOp::kEqual, b.unary(UnaryOp::kAbs, call.input()), kInfinity));
}

Value where(Builder& b, const MethodCall& call) {
  return b.select(b.reinterpret(call.input(), DType::kBool), call.operand("trueValue"), call.operand("falseValue"));
}

constexpr auto kOfSigned = std::to_array<Rule>({{"input", kSigned}, {"output", kSigned}});
constexpr auto kCast = std::to_array<Rule>({{"input", kAny}, {"output", kNumbers}});
constexpr auto kArithmetic = std::to_array<Rule>({{"a", kNumbers}, {"b", kNumbers}, {"output", kNumbers}});
constexpr auto kComparison = std::to_array<Rule>({{"a", kNumbers}, {"b", kNumbers}, {"output", kTruths}});
constexpr auto kLogical = std::to_array<Rule>({{"a", kTruths}, {"b", kTruths}, {"output", kTruths}});
constexpr auto kNot = std::to_array<Rule>({{"a", kTruths}, {"output", kTruths}});
constexpr auto kTest = std::to_array<Rule>({{"a", kFloats}, {"output", kTruths}});
constexpr auto kPrelu = std::to_array<Rule>({{"input", kSigned}, {"slope", kSigned}, {"output", kSigned}});
constexpr auto kWhere =
    std::to_array<Rule>({{"condition", kTruths}, {"trueValue", kAny}, {"falseValue", kAny}, {"output", kAny}});

constexpr auto kMethods = std::to_array<Method>({
    {"abs", unary, kOfSigned, UnaryOp::kAbs},
    {"add", binary, kArithmetic, BinaryOp::kAdd},
    {"cast", cast, kCast, Halves::kKept},
    {"ceil", unary, kOfFloats, UnaryOp::kCeil},
    {"clamp", clamp, kOfNumbers},
    {"cos", unary, kOfFloats, UnaryOp::kCos},
    {"div", divide, kArithmetic},
    {"elu", sloped, kOfFloats, UnaryOp::kElu},
    {"equal", binary, kComparison, BinaryOp::kEqual},
    {"erf", unary, kOfFloats, UnaryOp::kErf},
    {"exp", unary, kOfFloats, UnaryOp::kExp},
    {"floor", unary, kOfFloats, UnaryOp::kFloor},
    {"gelu", gelu, kOfFloats},
    {"greater", binary, kComparison, BinaryOp::kGreater},
    {"greaterOrEqual", binary, kComparison, BinaryOp::kGreaterEqual},
    {"hardSigmoid", hard_sigmoid, kOfFloats},
    {"hardSwish", unary, kOfFloats, UnaryOp::kHardSwish},
    {"identity", identity, kOfAny, Halves::kKept},
    {"isInfinite", is_infinite, kTest},
    {"isNaN", is_nan, kTest},
    {"leakyRelu", sloped, kOfFloats, UnaryOp::kLeakyRelu},
    {"lesser", binary, kComparison, BinaryOp::kLess},
    {"lesserOrEqual", binary, kComparison, BinaryOp::kLessEqual},
    {"linear", linear, kOfFloats},
    {"log", unary, kOfFloats, UnaryOp::kLog},
    {"logicalAnd", logical, kLogical, BinaryOp::kMin},
    {"logicalNot", logical_not, kNot},
    {"logicalOr", logical, kLogical, BinaryOp::kMax},
    {"logicalXor", logical, kLogical, BinaryOp::kNotEqual},
    {"max", binary, kArithmetic, BinaryOp::kMax},
    {"min", binary, kArithmetic, BinaryOp::kMin},
    {"mul", binary, kArithmetic, BinaryOp::kMul},
    {"neg", unary, kOfSigned, UnaryOp::kNeg},
    {"notEqual", binary, kComparison, BinaryOp::kNotEqual},
    {"pow", power, kArithmetic},
    {"prelu", prelu, kPrelu},
    {"reciprocal", reciprocal, kOfFloats},
    {"relu", relu, kOfSigned},
    {"roundEven", unary, kOfFloats, UnaryOp::kRoundEven},
    {"sigmoid", unary, kOfFloats, UnaryOp::kSigmoid},
    {"sign", sign, kOfSigned},
    {"sin", unary, kOfFloats, UnaryOp::kSin},
    {"softplus", unary, kOfFloats, UnaryOp::kSoftplus},
    {"softsign", softsign, kOfFloats},
    {"sqrt", unary, kOfFloats, UnaryOp::kSqrt},
    {"sub", binary, kArithmetic, BinaryOp::kSub},
    {"tan", unary, kOfFloats, UnaryOp::kTan},
    {"tanh", unary, kOfFloats, UnaryOp::kTanh},
    {"where", where, kWhere, Halves::kKept},
});

}  // namespace

Methods elementwise_methods() { return kMethods; }

}  // namespace tensorlane::recipe
