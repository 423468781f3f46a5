// Unary and binary operators on floats and plain integers.
#include <cmath>
#include <limits>
#include <numbers>

#include "base/error.h"
#include "export/tosa/site.h"

namespace tensorlane::tosa {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Term floor(Term x) { return apply(Code::FLOOR, x); }

// `x` must hold whole numbers, as floats.
Term is_odd(Term x) { return unequal(floor(x * 0.5), x * 0.5); }

Term round_even(Term x) {
  const Term below = floor(x);
  const Term rest = x - below;
  return select(either(less(0.5, rest), both(equal(rest, 0.5), is_odd(below))), below + 1, below);
}

// Translates a unary operator on floats. It also serves int32, for the operators whose formula is the same.
Term unary_of(const Unary& unary, Term x) {
  switch (unary.op) {
    case UnaryOp::kAbs: return apply(Code::ABS, x);
    case UnaryOp::kCeil: return apply(Code::CEIL, x);
    case UnaryOp::kClamp: break;
    case UnaryOp::kCos: return apply(Code::COS, x);
    case UnaryOp::kElu: return select(less(x, 0), (apply(Code::EXP, x) - 1) * unary.alpha, x);
    case UnaryOp::kErf: return apply(Code::ERF, x);
    case UnaryOp::kExp: return apply(Code::EXP, x);
    case UnaryOp::kFloor: return floor(x);
    case UnaryOp::kGelu:
    case UnaryOp::kGeluBaseline: return x * 0.5 * (apply(Code::ERF, x * (1 / std::numbers::sqrt2)) + 1);
    case UnaryOp::kGeluTanh:
      return x * apply(Code::SIGMOID, x * (x * x * 0.044715 + 1) * std::sqrt(8 / std::numbers::pi));
    case UnaryOp::kHardSwish: return x * (clamp(x + 3, 0, 6) * (1. / 6));
    case UnaryOp::kLeakyRelu: return select(less(x, 0), x * unary.alpha, x);
    case UnaryOp::kLog: return apply(Code::LOG, x);
    case UnaryOp::kNeg: return apply(Code::NEGATE, x);
    case UnaryOp::kRoundEven: return round_even(x);
    case UnaryOp::kRsqrt: return apply(Code::RSQRT, x);
    case UnaryOp::kSigmoid: return apply(Code::SIGMOID, x);
    case UnaryOp::kSign: return select(less(x, 0), -1, select(less(0, x), 1, x));
    case UnaryOp::kSin: return apply(Code::SIN, x);
    case UnaryOp::kSoftplus: return maximum(x, 0) + apply(Code::LOG, apply(Code::EXP, 0 - apply(Code::ABS, x)) + 1);
    case UnaryOp::kSqrt: return apply(Code::RECIPROCAL, apply(Code::RSQRT, x));
    case UnaryOp::kSquare: return x * x;
    case UnaryOp::kTan: return apply(Code::SIN, x) * apply(Code::RECIPROCAL, apply(Code::COS, x));
    case UnaryOp::kTanh: return apply(Code::TANH, x);
  }
  return x;
}

// POW takes only finite operands and a base above 0. Logarithms give the right limits for the rest.
Term power(Term x, Term y) {
  const Term size = apply(Code::ABS, x);
  const Term is_ordinary = both(both(less(0, size), less(size, kInfinity)), less(apply(Code::ABS, y), kInfinity));
  const Term ordinary = apply(Code::POW, select(is_ordinary, size, 1), select(is_ordinary, y, 1));
  const Term result = select(is_ordinary, ordinary, apply(Code::EXP, y * apply(Code::LOG, size)));
  const Term negative = select(equal(floor(y), y), select(is_odd(y), 0 - result, result),
                               select(is_ordinary, std::numeric_limits<double>::quiet_NaN(), result));
  return select(either(equal(y, 0), equal(x, 1)), 1, select(less(x, 0), negative, result));
}

// Raises `x` to a power by repeated squaring. It gives nothing unless the exponent is one small whole constant.
Term whole_power(Term x, Value exponent) {
  if (!exponent.is_constant() || exponent.count() != 1) return {};
  const double count = read_reals(exponent.constant().tensor())[0];
  if (count < 1 || count > 16 || count != std::floor(count)) return {};
  Term result;
  for (auto left = static_cast<int>(count); left > 0; left /= 2) {
    if (left % 2 == 1) result = result ? result * x : x;
    x = x * x;
  }
  return result;
}

// Whether a remainder has the wrong sign for a division that rounds down.
Term overshoots(Term remainder, Term divisor) {
  return either(both(less(remainder, 0), less(0, divisor)), both(less(0, remainder), less(divisor, 0)));
}

// Gives the rounding error of the float product of `a` and `b`. Products of their halves are exact, as Dekker showed.
Term product_error(Term a, Term b) {
  const auto halves = [](Term x) {
    const Term spread = x * 4097;
    const Term high = spread - (spread - x);
    return std::pair(high, x - high);
  };
  const auto [a_high, a_low] = halves(a);
  const auto [b_high, b_low] = halves(b);
  const Term error = a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low;
  return select(less(apply(Code::ABS, error), kInfinity), error, 0);
}

Term divide(BinaryOp op, Term a, Term b) {
  const bool real = a.type() == Type::FP32;
  if (real && op == BinaryOp::kFloorMod) unsupported("TOSA has no exact remainder of floats");
  Term quotient = real ? a * apply(Code::RECIPROCAL, b) : apply(Code::INTDIV, a, b);
  if (op == BinaryOp::kDiv) return quotient;
  // The product with a reciprocal can fall just short of a whole quotient.
  if (real) quotient = floor(quotient + 0.5);
  Term remainder = a - quotient * b;
  if (real) remainder = remainder - product_error(quotient, b);
  const Term is_over = overshoots(remainder, b);
  return op == BinaryOp::kFloorDiv ? select(is_over, quotient - 1, quotient) : remainder + select(is_over, b, 0);
}

Term binary_of(BinaryOp op, Term a, Term b, const Site& site) {
  switch (op) {
    case BinaryOp::kAdd: return a + b;
    case BinaryOp::kAtan2: unsupported("TOSA has no arc tangent");
    case BinaryOp::kDiv:
    case BinaryOp::kFloorDiv:
    case BinaryOp::kFloorMod: return divide(op, a, b);
    case BinaryOp::kMax: return maximum(a, b);
    case BinaryOp::kMin: return minimum(a, b);
    case BinaryOp::kMul: return a * b;
    case BinaryOp::kPow:
      if (const Term y = whole_power(a, site.node.inputs[1])) return reshape(y, site.shape());
      if (!site.is_float()) unsupported("TOSA raises integers only to one constant power, from 1 to 16");
      return power(a, b);
    case BinaryOp::kPrelu: return select(less(a, 0), a * b, a);
    case BinaryOp::kShiftRight: return shift_right(a, clamp(b, 0, size_of(site.element().dtype()) == 1 ? 7 : 31));
    case BinaryOp::kSquaredDifference: return unary_of({UnaryOp::kSquare}, a - b);
    case BinaryOp::kSub: return a - b;
    case BinaryOp::kXor: return apply(Code::BITWISE_XOR, a, b);
    default: return compare(op, a, b);
  }
}

Term operand(const Site& site, size_t i) { return site.is_float() ? site.input(i) : site.centered(i); }

Term finish(const Site& site, Term y) {
  return site.bounded(y.type() == Type::INT32 ? wrapped(y, site.result().dtype()) : y);
}

}  // namespace

Term compare(BinaryOp op, Term a, Term b) {
  switch (op) {
    case BinaryOp::kEqual: return equal(a, b);
    case BinaryOp::kGreater: return less(b, a);
    case BinaryOp::kGreaterEqual: return at_least(a, b);
    case BinaryOp::kLess: return less(a, b);
    case BinaryOp::kLessEqual: return at_least(b, a);
    default: return unequal(a, b);
  }
}

Term compute(const Unary& unary, const Site& site) {
  return site.is_quantized() ? tabulate(site) : finish(site, unary_of(unary, operand(site, 0)));
}

Term compute(const Binary& binary, const Site& site) {
  if (site.is_quantized()) return quantized_binary(binary.op, site);
  if (site.element().dtype() == DType::kBool) {
    if (binary.op == BinaryOp::kMin) return both(site.input(0), site.input(1));
    if (binary.op == BinaryOp::kMax) return either(site.input(0), site.input(1));
  }
  return finish(site, binary_of(binary.op, operand(site, 0), operand(site, 1), site));
}

}  // namespace tensorlane::tosa
