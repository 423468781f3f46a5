// Binary operators on quantized numbers, step for step as TFLite's reference kernels compute them.
#include <algorithm>
#include <cmath>

#include "export/tosa/site.h"

namespace tensorlane::tosa {
namespace {

// Gives an operand less its zero point, shifted left for precision and then scaled by at most a half.
Term on_common_scale(const Site& site, size_t i, int bits, double scale) {
  const FixedPoint factor(site.element(i).scale() / scale);
  const Term x = site.input(i);
  if (x.type() != Type::INT8) return rescale(site.centered(i) * std::ldexp(1, bits), factor, Type::INT32);
  const int64_t zero = held_zero(site.element(i));
  // One RESCALE can shift too, unless TFLite rounds twice.
  if (factor.shift == 0) return rescale(x, {factor.multiplier, bits}, Type::INT32, zero);
  return rescale(rescale(x, FixedPoint(std::ldexp(1, bits)), Type::INT32, zero), factor, Type::INT32);
}

Term add(BinaryOp op, const Site& site, bool is_narrow) {
  const bool squares = op == BinaryOp::kSquaredDifference;
  const int bits = squares ? (is_narrow ? 7 : 0) : (is_narrow ? 20 : 15);
  const double scale = 2. * std::max(site.element(0).scale(), site.element(1).scale());
  const Term a = on_common_scale(site, 0, bits, scale);
  const Term b = on_common_scale(site, 1, bits, scale);
  const Term y = op == BinaryOp::kAdd ? a + b : a - b;
  const double step = std::ldexp(scale, -bits);
  return site.requantize(squares ? y * y : y, FixedPoint((squares ? step * step : step) / site.result().scale()));
}

}  // namespace

Term quantized_binary(BinaryOp op, const Site& site) {
  const ElementType& a = site.element(0);
  const ElementType& b = site.element(1);
  if (a.is_per_channel() || b.is_per_channel() || site.result().is_per_channel()) return {};
  const bool is_narrow = size_of(a.dtype()) == 1 && size_of(b.dtype()) == 1;
  if (is_comparison(op)) {
    if (!is_narrow) return a == b ? compare(op, site.centered(0), site.centered(1)) : Term();
    if (std::max(a.scale(), b.scale()) >= 8192) return tabulate_pairs(site);
    // Real values are compared to the nearest 1/256.
    const auto real = [&](size_t i) {
      return rescale(site.centered(i) * 256, FixedPoint(site.element(i).scale()), Type::INT32);
    };
    return compare(op, real(0), real(1));
  }
  // Sums and products of wider integers would not fit int32.
  for (const ElementType& element : {a, b}) {
    if (size_of(element.dtype()) > 2 || (size_of(element.dtype()) == 2 && element.zero_point() != 0)) return {};
  }
  const float scale = site.result().scale();
  switch (op) {
    case BinaryOp::kAdd:
    case BinaryOp::kSub:
    case BinaryOp::kSquaredDifference: return add(op, site, is_narrow);
    case BinaryOp::kMul:
      return site.requantize(site.centered(0) * site.centered(1), FixedPoint(double{a.scale()} * b.scale() / scale));
    case BinaryOp::kPrelu: {
      const Term x = site.centered(0);
      return select(less(x, 0),
                    site.requantize(x * site.centered(1), FixedPoint(double{a.scale()} * b.scale() / scale)),
                    site.requantize(x, FixedPoint(double{a.scale()} / scale)));
    }
    case BinaryOp::kMax:
    case BinaryOp::kMin: {
      if (a != b || a != site.result()) return tabulate_pairs(site);
      const Term y = apply(op == BinaryOp::kMax ? Code::MAXIMUM : Code::MINIMUM, cast(site.input(0), Type::INT32),
                           cast(site.input(1), Type::INT32));
      return site.bounded(cast(y, site.input().type()));
    }
    default: return tabulate_pairs(site);
  }
}

}  // namespace tensorlane::tosa
