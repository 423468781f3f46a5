// Translates casts, quantization and dequantization.
#include <bit>
#include <cmath>

#include "base/error.h"
#include "export/tosa/site.h"

namespace tensorlane::tosa {
namespace {

// Makes a constant with a number for each channel of the element type, laid out to broadcast over `x`.
template <class Number>
Term by_channel(Term x, const ElementType& element, Number number) {
  Reals values(element.quantization()->scales.size());
  for (size_t channel = 0; channel < values.size(); ++channel) values[channel] = number(channel);
  Shape shape(x.rank(), 1);
  if (element.is_per_channel()) shape[element.quantization()->axis] = std::ssize(values);
  return floats(x.writer(), shape, values);
}

Term held_zeros(Term x, const ElementType& element) {
  return by_channel(x, element,
                    [&](size_t c) { return static_cast<double>(held(element.zero_point(c), element.dtype())); });
}

Term to_float(Term x, const ElementType& element) {
  if (is_float(element.dtype())) return cast(x, Type::FP32);
  if (!element.is_quantized()) return cast(centered(x, element), Type::FP32);
  return (cast(x, Type::FP32) - held_zeros(x, element)) *
         by_channel(x, element, [&](size_t c) { return element.scale(c); });
}

// Keeps the leading `bits` of a float's significand.
float leading(float x, int bits) { return std::bit_cast<float>(std::bit_cast<uint32_t>(x) & ~0U << (24 - bits)); }

// TFLite divides by the scale, and TOSA can only multiply. Pixels often lie just halfway between two steps, where that
// matters. So the quotient is corrected around the nearest half, whose product with each piece of the scale is exact.
Term quantize(Term x, const ElementType& element) {
  if (size_of(element.dtype()) > 2) unsupported("TOSA cannot quantize to ", element.dtype());
  const int bits = size_of(element.dtype()) == 1 ? 12 : 6;
  const Term inverse = by_channel(x, element, [&](size_t c) { return 1. / element.scale(c); });
  const Term size = apply(Code::ABS, x);
  const Term whole = apply(Code::FLOOR, minimum(size * inverse, 65536));
  const Term half = whole + 0.5;
  Term rest = size;
  for (int taken = 0; taken < 24; taken += bits) {
    rest = rest - half * by_channel(x, element, [&](size_t c) {
                    return leading(element.scale(c), taken + bits) - (taken > 0 ? leading(element.scale(c), taken) : 0);
                  });
  }
  const Term quotient = half + rest * inverse;
  Term above = whole + 1;
  if (element.ties_to_even()) above = select(less(half, quotient), above, apply(Code::FLOOR, above * 0.5) * 2);
  const Term steps = select(at_least(quotient, half), above, whole);
  const Term zeros = held_zeros(x, element);
  const Term y = cast(select(less(x, 0), zeros - steps, zeros + steps), type_of(element.dtype()));
  return bounded(y, element.dtype(), {});
}

Term from_float(Term x, const ElementType& element) {
  const DType dtype = element.dtype();
  if (element.is_quantized()) return quantize(x, element);
  if (is_float(dtype)) return cast(x, type_of(dtype));
  if (dtype == DType::kBool) return unequal(x, 0);
  // CAST would round to the nearest.
  const Term whole = select(less(x, 0), apply(Code::CEIL, x), apply(Code::FLOOR, x));
  return bounded(cast(dtype == DType::kUint8 ? whole - 128 : whole, type_of(dtype)), dtype, {});
}

}  // namespace

Term translate(const Convert& /*convert*/, const Site& site) {
  if (const Term y = tabulate(site)) return y;
  const ElementType& from = site.element();
  const ElementType& to = site.result();
  if (from.is_quantized() && to.is_quantized() && !from.is_per_channel() && !to.is_per_channel())
    return site.requantize(site.centered(), FixedPoint(double{from.scale()} / to.scale()));
  if (from.is_real() || to.is_real()) return from_float(to_float(site.input(), from), to);
  return wrapped(site.centered(), to.dtype());
}

}  // namespace tensorlane::tosa
