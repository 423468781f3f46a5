#include "export/tosa/magnitudes.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace tensorlane::tosa {
namespace {

double of_binary(BinaryOp op, double a, double b) {
  switch (op) {
    case BinaryOp::kAdd:
    case BinaryOp::kSub: return a + b;
    case BinaryOp::kMul:
    case BinaryOp::kPrelu: return a * std::max(b, 1.);
    case BinaryOp::kPow: return std::pow(std::max(a, 1.), b);
    case BinaryOp::kSquaredDifference: return (a + b) * (a + b);
    case BinaryOp::kXor: return 2 * std::max(a, b);
    case BinaryOp::kDiv:
    case BinaryOp::kFloorDiv:
    case BinaryOp::kShiftRight: return a;
    case BinaryOp::kFloorMod: return b;
    default: return std::max(a, b);
  }
}

double of_reduction(ReduceOp op, double x, double count) {
  if (op == ReduceOp::kProduct) return std::pow(x, count);
  return op == ReduceOp::kSum ? x * count : x;
}

}  // namespace

double Magnitudes::of(Value value) const {
  if (value.element().is_real()) return INFINITY;
  if (!is_integer(value.dtype()) && value.dtype() != DType::kBool) return 0;
  if (!value.is_constant()) return std::min(largest_[value.id()], static_cast<double>(range_of(value.dtype()).max) + 1);
  double largest = 0;
  for (const double x : read_reals(value.constant().tensor())) largest = std::max(largest, std::fabs(x));
  return largest;
}

double Magnitudes::of_result(const Node& node) const {
  const Value x = node.inputs[0];
  if (const auto* extreme = node.as<ArgExtreme>()) return static_cast<double>(x.shape()[extreme->axis]);
  if (node.as<Gather>() != nullptr) return of(x);
  if (const auto* binary = node.as<Binary>()) return of_binary(binary->op, of(x), of(node.inputs[1]));
  if (const auto* unary = node.as<Unary>()) return unary->op == UnaryOp::kSquare ? of(x) * of(x) : of(x);
  if (const auto* cumsum = node.as<Cumsum>()) return of(x) * static_cast<double>(x.shape()[cumsum->axis]);
  if (const auto* pad = node.as<Pad>()) return std::max(of(x), std::fabs(pad->value));
  if (const auto* reduce = node.as<Reduce>())
    return of_reduction(reduce->op, of(x), static_cast<double>(x.count()) / static_cast<double>(node.output().count()));
  if (const auto* sliding = node.as<ReduceWindow>()) {
    double taps = 1;
    for (const WindowAxis& axis : sliding->window) taps *= static_cast<double>(axis.size);
    return of_reduction(sliding->op, of(x), taps);
  }
  double largest = 0;
  for (const Value input : node.inputs) largest = std::max(largest, of(input));
  return largest;
}

void Magnitudes::check(const Node& node) {
  if (node.output().dtype() != DType::kInt64 || node.as<Opaque>() != nullptr || node.as<Scan>() != nullptr) return;
  const double largest = of_result(node);
  if (largest > INT32_MAX) unsupported("TOSA has no int64 tensors, and this result may not fit int32");
  largest_[node.output().id()] = largest;
}

}  // namespace tensorlane::tosa
