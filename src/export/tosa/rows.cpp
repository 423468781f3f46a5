// Softmaxes and norms, over the last axis. For integers they take the steps of TFLite's reference kernels.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/reference/reference.h"
#include "base/error.h"
#include "export/tosa/fixed_point.h"
#include "export/tosa/site.h"
#include "numerics/fixed_point.h"
#include "numerics/fixed_point_rows.h"

namespace tensorlane::tosa {
namespace {

Term over_rows(Code code, Term x) { return reduce(code, x, x.rank() - 1); }

void require_rows_within(Term x, int64_t most) {
  if (x.shape().back() > most) unsupported("the sum of ", x.shape().back(), " numbers may not fit TOSA's int32");
}

// Gives how many quantization steps each element is below the largest of its row, as int32.
Term distances(Term x) { return cast(over_rows(Code::REDUCE_MAX, x), Type::INT32) - cast(x, Type::INT32); }

// Looks up a function of the exponent that `to_exponents` gives for each distance.
template <class Function>
Term of_exponents(Term distance, double scale, Function function) {
  Ints table(256);
  std::iota(table.rbegin(), table.rend(), 0);
  to_exponents(table, scale);
  std::ranges::transform(table, table.begin(), function);
  return gather(constant(distance.writer(), Type::INT32, {256}, table), distance, 0);
}

Term powers_of(Term distance, double scale) {
  return of_exponents(distance, scale, [](int64_t exponent) { return FixedMath(32).exp(exponent, kExponentBits); });
}

// This sum saturates where TFLite's overflows.
Term sum_of_powers(Term powers) {
  const Term parts = rounding_shift(powers, kSumBits);
  if (parts.shape().back() < 1 << kSumBits) return over_rows(Code::REDUCE_SUM, parts);
  require_rows_within(parts, 1 << 21);
  const Term low = over_rows(Code::REDUCE_SUM, apply(Code::BITWISE_AND, parts, 1023));
  const Term high = minimum(over_rows(Code::REDUCE_SUM, shift_right(parts, 10)), 0x1p21 - 1) * 1024;
  return high + minimum(low, INT32_MAX - high);
}

Term softmax_of_bytes(const Site& site, double scale) {
  const ElementType& result = site.result();
  if (!spans_unit(result) || size_of(result.dtype()) > 2) return {};
  const int bits = 8 * static_cast<int>(size_of(result.dtype()));
  // A share of a saturated sum is still 0 in 8 bits, but not in 16.
  if (bits > 8) require_rows_within(site.input(), (1 << kSumBits) - 1);
  const Term powers = powers_of(distances(site.input()), scale);
  const Term sum = sum_of_powers(powers);
  const Term headroom = apply(Code::CLZ, sum);
  const Term inverse = fraction_reciprocal(apply(Code::BITWISE_AND, shift_left(sum, headroom), INT32_MAX));
  // The whole shift can exceed the 31 bits that TOSA allows, so part of it is done first, without rounding.
  const Term shares = shift_right(fraction_product(inverse, powers), 4);
  return site.requantize(rounding_shift(shares, (27 + kSumBits - bits) - headroom), FixedPoint(1.));
}

Term softmax_of_int16(const Site& site, double scale) {
  require_rows_within(site.input(), 1 << 16);
  const auto look_up = [](std::span<const int32_t> points, Term x) {
    return rounding_shift(interpolate_table(saturated(x, DType::kInt16, {}), {points.begin(), points.end()}), 7);
  };
  const auto [exp, reciprocal] = reference::int16_softmax_tables();
  // The table ends at -10, and RESCALE must not be given much more.
  const double factor = std::min(scale / (10. / 65535), 0x1p16);
  const Term below = minimum(distances(site.input()), std::min(std::ceil(0x1p16 / factor), 0x1p16));
  const Term powers = look_up(exp, rescale(0 - below, FixedPoint(factor), Type::INT32) + INT16_MAX);
  const Term sum = over_rows(Code::REDUCE_SUM, powers);
  const Term headroom = apply(Code::CLZ, sum);
  const Term inverse = look_up(reciprocal, rounding_shift(shift_left(sum, headroom - 1), 14) - 3 * 0x1p15);
  return saturated(rounding_shift(powers * inverse, 31 - headroom), site.result(), site.node.bounds);
}

}  // namespace

Term compute(const Softmax& softmax, const Site& site) {
  const Term x = site.input();
  if (site.is_quantized()) {
    if (site.element().is_per_channel()) return {};
    const double scale = softmax.scale_of(site.element());
    if (reference::is_approximated(softmax, site.node.inputs[0].type(), site.node.output().type()))
      return softmax_of_int16(site, scale);
    return x.type() == Type::INT8 ? softmax_of_bytes(site, scale) : Term();
  }
  const Term powers = apply(Code::EXP, x - over_rows(Code::REDUCE_MAX, x));
  return site.bounded(powers * apply(Code::RECIPROCAL, over_rows(Code::REDUCE_SUM, powers)));
}

Term log_softmax_of_bytes(const Site& site) {
  const Term distance = distances(site.input());
  const double scale = site.element().scale();
  // No result is below -16, and a lower exponent could overflow.
  const Term exponents = of_exponents(distance, scale, [](int64_t x) { return std::max<int64_t>(x, -(17 << 26)); });
  const Term log = logarithm(sum_of_powers(powers_of(distance, scale)), kSumBits);
  return site.requantize(shift_away(exponents - log, 22), FixedPoint(1.));
}

Term l2_normalization_of_bytes(const Site& site) {
  const Term x = site.centered();
  require_rows_within(x, INT32_MAX / (255 * 255));
  const Factor factor = inverse_square_root(over_rows(Code::REDUCE_SUM, x * x));
  const bool is_signed = site.element().dtype() == DType::kInt8;
  const Term y = is_signed ? Factor{factor.multiplier, factor.shift + 7}.times(x) : factor.times(x * 128);
  return site.requantize(y, FixedPoint(1.));
}

}  // namespace tensorlane::tosa
