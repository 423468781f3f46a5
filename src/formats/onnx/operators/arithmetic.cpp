// Arithmetic, comparisons and logic, element by element.
#include <cmath>

#include "formats/onnx/operators/formulas.h"
#include "graph/shape_rules.h"
#include "ops/pairs.h"

namespace tensorlane::onnx {
namespace {

template <UnaryOp kOp>
Value unary(Builder& b, const Operator& op) {
  return b.unary(kOp, op.input(0));
}

template <double (*kFunction)(double)>
Value function(Builder& b, const Operator& op) {
  return each_real(b, op.input(0), kFunction);
}

Value combined(Builder& b, const Operator& op, BinaryOp kind) {
  Value y = op.input(0);
  for (size_t i = 1; i < op.input_count(); ++i) {
    if (op.input(i).dtype() != y.dtype()) malformed("cannot mix ", y.type(), " with ", op.input(i).type());
    y = b.binary(kind, y, op.input(i));
  }
  return y;
}

template <BinaryOp kOp>
Value variadic(Builder& b, const Operator& op) {
  return combined(b, op, kOp);
}

Value pair(Builder& b, const Operator& op, BinaryOp kind) {
  if (op.input_count() != 2) malformed("it takes 2 inputs, not ", op.input_count());
  return combined(b, op, kind);
}

template <BinaryOp kOp>
Value binary(Builder& b, const Operator& op) {
  return pair(b, op, kOp);
}

template <BinaryOp kOp>
Value logical(Builder& b, const Operator& op) {
  return pair(b, op, kOp).require_dtype(DType::kBool);
}

Value logical_not(Builder& b, const Operator& op) {
  return b.binary(BinaryOp::kEqual, op.input(0), b.scalar(0, DType::kBool));
}

Value mean(Builder& b, const Operator& op) {
  const Value sum = combined(b, op, BinaryOp::kAdd);
  return b.div(sum, like(b, sum, static_cast<double>(op.input_count())));
}

Value reciprocal(Builder& b, const Operator& op) { return b.div(like(b, op.input(0), 1), op.input(0)); }

// The exponent may be of another type than the base.
Value power(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Value exponent = op.input(1);
  if (exponent.is_constant() && exponent.count() == 1 && exponent.rank() <= x.rank()) {
    const double number = op.real(1);
    if (number == 1) return x;
    if (number == 2) return b.unary(UnaryOp::kSquare, x);
    if (number == 3) return b.mul(b.unary(UnaryOp::kSquare, x), x);
  }
  const DType wide = is_float(x.dtype()) ? x.dtype() : is_float(exponent.dtype()) ? DType::kFloat64 : DType::kInt64;
  return b.convert(b.binary(BinaryOp::kPow, b.convert(x, wide), b.convert(exponent, wide)), x.element());
}

Value is_nan(Builder& b, const Operator& op) { return b.binary(BinaryOp::kNotEqual, op.input(0), op.input(0)); }

// A sign that is not to be detected is compared with NaN, which equals nothing.
Value is_infinite(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const auto is = [&](const char* flag, double infinity) {
    return b.binary(BinaryOp::kEqual, x, like(b, x, op.get_flag(flag, true) ? infinity : NAN));
  };
  return b.binary(BinaryOp::kMax, is("detect_positive", HUGE_VAL), is("detect_negative", -HUGE_VAL));
}

Value where(Builder& b, const Operator& op) { return b.select(op.input(0), op.input(1), op.input(2)); }

Value bitwise_and(Builder& b, const Operator& op) {
  return each_integer_pair(b, op.input(0), op.input(1), common_bits);
}

Value bitwise_or(Builder& b, const Operator& op) {
  return each_integer_pair(b, op.input(0), op.input(1), [](int64_t x, int64_t y, DType /*dtype*/) { return x | y; });
}

Value bitwise_not(Builder& b, const Operator& op) {
  return b.binary(BinaryOp::kXor, op.input(0), b.convert(int64s(b, {-1}, {}), op.input(0).element()));
}

// A shift by a negative amount, or by the whole width or more, leaves only the extension of the sign.
int64_t shifted_right(int64_t x, int64_t amount, DType dtype) {
  const bool is_beyond = amount < 0 || amount > 63;
  if (dtype == DType::kUint64) return is_beyond ? 0 : static_cast<int64_t>(static_cast<uint64_t>(x) >> amount);
  return x >> (is_beyond ? 63 : amount);
}

Value bit_shift(Builder& b, const Operator& op) {
  if (!op.has("direction")) malformed("the attribute direction is missing");
  return each_integer_pair(b, op.input(0), op.input(1),
                           op.get_choice("direction", {"LEFT", "RIGHT"}) == 0 ? shifted_left : shifted_right);
}

int64_t truncated_remainder(int64_t x, int64_t y, DType dtype) {
  check_divisor(y);
  if (dtype == DType::kUint64) return static_cast<int64_t>(static_cast<uint64_t>(x) % static_cast<uint64_t>(y));
  return y == -1 ? 0 : x % y;
}

Value modulo(Builder& b, const Operator& op) {
  const DType dtype = op.input(0).dtype();
  const bool truncates = op.get_flag("fmod");
  if (!is_float(dtype)) {
    return truncates || dtype == DType::kUint64 ? each_integer_pair(b, op.input(0), op.input(1), truncated_remainder)
                                                : pair(b, op, BinaryOp::kFloorMod);
  }
  return opaque_pair(b, op.input(0), op.input(1), [truncates](Tensors in, Tensors out) {
    Reals values = read_reals(in[0]);
    const Reals divisors = read_reals(in[1]);
    for (size_t i = 0; i < values.size(); ++i) {
      const double rest = std::fmod(values[i], divisors[i]);
      const bool is_opposite = rest != 0 && (rest < 0) != (divisors[i] < 0);
      values[i] = truncates ? rest : std::copysign(is_opposite ? rest + divisors[i] : rest, divisors[i]);
    }
    write_reals(values, out[0]);
  });
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"Abs", unary<UnaryOp::kAbs>},
    {"Acos", function<std::acos>},
    {"Acosh", function<std::acosh>},
    {"Add", binary<BinaryOp::kAdd>},
    {"And", logical<BinaryOp::kMin>},
    {"Asin", function<std::asin>},
    {"Asinh", function<std::asinh>},
    {"Atan", function<std::atan>},
    {"Atanh", function<std::atanh>},
    {"BitShift", bit_shift},
    {"BitwiseAnd", bitwise_and},
    {"BitwiseNot", bitwise_not},
    {"BitwiseOr", bitwise_or},
    {"BitwiseXor", binary<BinaryOp::kXor>},
    {"Ceil", unary<UnaryOp::kCeil>},
    {"Cos", unary<UnaryOp::kCos>},
    {"Cosh", function<std::cosh>},
    {"Div", binary<BinaryOp::kDiv>},
    {"Equal", binary<BinaryOp::kEqual>},
    {"Erf", unary<UnaryOp::kErf>},
    {"Exp", unary<UnaryOp::kExp>},
    {"Expm1", function<std::expm1>},
    {"Floor", unary<UnaryOp::kFloor>},
    {"Greater", binary<BinaryOp::kGreater>},
    {"GreaterOrEqual", binary<BinaryOp::kGreaterEqual>},
    {"IsInf", is_infinite},
    {"IsNaN", is_nan},
    {"Less", binary<BinaryOp::kLess>},
    {"LessOrEqual", binary<BinaryOp::kLessEqual>},
    {"Log", unary<UnaryOp::kLog>},
    {"Log1p", function<std::log1p>},
    {"Max", variadic<BinaryOp::kMax>},
    {"Mean", mean},
    {"Min", variadic<BinaryOp::kMin>},
    {"Mod", modulo},
    {"Mul", binary<BinaryOp::kMul>},
    {"Neg", unary<UnaryOp::kNeg>},
    {"Not", logical_not},
    {"Or", logical<BinaryOp::kMax>},
    {"Pow", power},
    {"Reciprocal", reciprocal},
    {"Round", unary<UnaryOp::kRoundEven>},
    {"Sign", unary<UnaryOp::kSign>},
    {"Sin", unary<UnaryOp::kSin>},
    {"Sinh", function<std::sinh>},
    {"Sqrt", unary<UnaryOp::kSqrt>},
    {"Sub", binary<BinaryOp::kSub>},
    {"Sum", variadic<BinaryOp::kAdd>},
    {"Tan", unary<UnaryOp::kTan>},
    {"Where", where},
    {"Xor", logical<BinaryOp::kNotEqual>},
});

}  // namespace

Family arithmetic_operators() { return kOperators; }

}  // namespace tensorlane::onnx
