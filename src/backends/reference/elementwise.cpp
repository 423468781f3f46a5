#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "backends/reference/kernels.h"
#include "base/error.h"
#include "base/float16.h"
#include "base/wrapping.h"
#include "graph/shape_rules.h"

namespace tensorlane::reference {
namespace {

// Formula 7.1.26 of Abramowitz and Stegun, which is within 1.5e-7.
double baseline_erf(double x) {
  const double t = 1 / (1 + 0.3275911 * std::fabs(x));
  double sum = 0;
  for (const double factor : {1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592})
    sum = (sum + factor) * t;
  return std::copysign(1 - sum * std::exp(-x * x), x);
}

}  // namespace

double apply(const Unary& unary, double x) {
  switch (unary.op) {
    case UnaryOp::kAbs: return std::fabs(x);
    case UnaryOp::kCeil: return std::ceil(x);
    case UnaryOp::kClamp: break;
    case UnaryOp::kCos: return std::cos(x);
    case UnaryOp::kElu: return x < 0 ? unary.alpha * std::expm1(x) : x;
    case UnaryOp::kErf: return std::erf(x);
    case UnaryOp::kExp: return std::exp(x);
    case UnaryOp::kFloor: return std::floor(x);
    case UnaryOp::kGelu: return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    case UnaryOp::kGeluBaseline: return x / 2 * (1 + baseline_erf(x / std::numbers::sqrt2));
    case UnaryOp::kGeluTanh:
      return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case UnaryOp::kHardSwish: return x * std::clamp(x + 3, 0., 6.) / 6;
    case UnaryOp::kLeakyRelu: return x < 0 ? unary.alpha * x : x;
    case UnaryOp::kLog: return std::log(x);
    case UnaryOp::kNeg: return -x;
    case UnaryOp::kRoundEven: return std::nearbyint(x);
    case UnaryOp::kRsqrt: return 1 / std::sqrt(x);
    case UnaryOp::kSigmoid: return 1 / (1 + std::exp(-x));
    case UnaryOp::kSign: return std::isnan(x) ? x : static_cast<int>(x > 0) - static_cast<int>(x < 0);
    case UnaryOp::kSin: return std::sin(x);
    case UnaryOp::kSoftplus: return std::max(x, 0.) + std::log1p(std::exp(-std::fabs(x)));
    case UnaryOp::kSqrt: return std::sqrt(x);
    case UnaryOp::kSquare: return x * x;
    case UnaryOp::kTan: return std::tan(x);
    case UnaryOp::kTanh: return std::tanh(x);
  }
  return x;
}

namespace {

int64_t apply_to_integer(const Unary& unary, int64_t x) {
  switch (unary.op) {
    case UnaryOp::kAbs: return x < 0 ? wrapping_sub(0, x) : x;
    case UnaryOp::kNeg: return wrapping_sub(0, x);
    case UnaryOp::kSign: return std::clamp<int64_t>(x, -1, 1);
    case UnaryOp::kSquare: return wrapping_mul(x, x);
    default: return x;
  }
}

int64_t apply_to_unsigned(const Unary& unary, int64_t x) {
  if (unary.op == UnaryOp::kSign) return x != 0 ? 1 : 0;
  return unary.op == UnaryOp::kAbs ? x : apply_to_integer(unary, x);
}

template <class T>
T with_sign_of_divisor(T remainder, T divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

double apply(BinaryOp op, double a, double b, DType /*dtype*/) {
  switch (op) {
    case BinaryOp::kAdd: return a + b;
    case BinaryOp::kAtan2: return std::atan2(a, b);
    case BinaryOp::kDiv: return a / b;
    case BinaryOp::kFloorDiv: return std::floor(a / b);
    case BinaryOp::kFloorMod: return with_sign_of_divisor(std::fmod(a, b), b);
    case BinaryOp::kMax: return std::isnan(b) ? b : std::max(a, b);
    case BinaryOp::kMin: return std::isnan(b) ? b : std::min(a, b);
    case BinaryOp::kMul: return a * b;
    case BinaryOp::kPow: return std::pow(a, b);
    case BinaryOp::kPrelu: return a < 0 ? a * b : a;
    case BinaryOp::kSquaredDifference: return (a - b) * (a - b);
    case BinaryOp::kSub: return a - b;
    default: return compare(op, a, b);
  }
}

int64_t quotient(int64_t a, int64_t b) {
  check_divisor(b);
  return b == -1 ? wrapping_sub(0, a) : a / b;
}

int64_t remainder(int64_t a, int64_t b) { return wrapping_sub(a, wrapping_mul(quotient(a, b), b)); }

int64_t power(int64_t base, uint64_t exponent) {
  int64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = wrapping_mul(result, base);
    base = wrapping_mul(base, base);
  }
  return result;
}

// Computes the operators that would misread a uint64 whose highest bit is set.
std::optional<uint64_t> apply_unsigned(BinaryOp op, uint64_t a, uint64_t b) {
  if (is_comparison(op)) return compare(op, a, b);
  if (op == BinaryOp::kMax || op == BinaryOp::kMin) return (a < b) == (op == BinaryOp::kMax) ? b : a;
  if (op == BinaryOp::kDiv && b != 0) return a / b;
  return op == BinaryOp::kPow ? std::optional<uint64_t>(power(static_cast<int64_t>(a), b)) : std::nullopt;
}

int64_t apply(BinaryOp op, int64_t a, int64_t b, DType dtype) {
  if (dtype == DType::kUint64) {
    if (const auto result = apply_unsigned(op, a, b)) return static_cast<int64_t>(*result);
  }
  switch (op) {
    case BinaryOp::kAdd: return wrapping_add(a, b);
    case BinaryOp::kDiv: return quotient(a, b);
    case BinaryOp::kFloorDiv: return quotient(a, b) - (remainder(a, b) != 0 && (a < 0) != (b < 0) ? 1 : 0);
    case BinaryOp::kFloorMod: return with_sign_of_divisor(remainder(a, b), b);
    case BinaryOp::kMax: return std::max(a, b);
    case BinaryOp::kMin: return std::min(a, b);
    case BinaryOp::kMul: return wrapping_mul(a, b);
    case BinaryOp::kPow: check_exponent(b); return power(a, b);
    case BinaryOp::kPrelu: return a < 0 ? wrapping_mul(a, b) : a;
    case BinaryOp::kShiftRight: return a >> std::clamp<int64_t>(b, 0, 8 * static_cast<int64_t>(size_of(dtype)) - 1);
    case BinaryOp::kSquaredDifference: return wrapping_mul(wrapping_sub(a, b), wrapping_sub(a, b));
    case BinaryOp::kSub: return wrapping_sub(a, b);
    case BinaryOp::kXor: return a ^ b;
    default: return compare(op, a, b);
  }
}

template <class T>
void map(T (*function)(const Unary&, T), const Unary& unary, std::vector<T> values, const KernelCall& call) {
  for (T& x : values) x = function(unary, x);
  call.finish(values);
}

template <class T>
void combine(BinaryOp op, const std::vector<T>& a, const std::vector<T>& b, const KernelCall& call) {
  call.finish(combined(a, b, call, [&](T p, T q) { return apply(op, p, q, call.input().dtype()); }));
}

}  // namespace

void compute(const Unary& unary, const KernelCall& call) {
  if (call.is_real()) return map(reference::apply, unary, read_reals(call.input()), call);
  map(call.input().dtype() == DType::kUint64 ? apply_to_unsigned : apply_to_integer, unary, read_integers(call.input()),
      call);
}

void compute(const Binary& binary, const KernelCall& call) {
  if (call.is_real()) return combine(binary.op, read_reals(call.inputs[0]), read_reals(call.inputs[1]), call);
  combine(binary.op, read_integers(call.inputs[0]), read_integers(call.inputs[1]), call);
}

void compute(const Convert& /*convert*/, const KernelCall& call) {
  const Tensor& x = call.input();
  const Tensor& y = call.output();
  if (x.dtype() == DType::kFloat16 && y.dtype() == DType::kFloat32) {
    // Most weights take this path while a model loads, so it skips the copy in doubles.
    std::ranges::transform(x.bytes.as<Float16>(), y.bytes.as<float>().begin(),
                           [](Float16 half) { return half.widen(); });
  } else if (call.is_real() || y.type.element.is_real() || y.dtype() == DType::kBool) {
    call.finish(read_reals(x));
  } else {
    call.finish(read_integers(x));
  }
}

}  // namespace tensorlane::reference
