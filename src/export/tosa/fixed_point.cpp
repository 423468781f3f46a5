#include "export/tosa/fixed_point.h"

#include "numerics/fixed_point.h"

namespace tensorlane::tosa {
namespace {

// Gives how far a positive number can be shifted left without overflow.
Term headroom(Term x) { return apply(Code::CLZ, x) - 1; }

// These two shift left and saturate. They take no negative number.
Term doubled(Term x) { return minimum(x, 0x1p30) + minimum(x, 0x1p30 - 1); }
Term raised(Term x, Term bits) { return select(less(headroom(x), bits), INT32_MAX, shift_left(x, bits)); }

}  // namespace

Term shift_away(Term x, Operand bits) {
  return rounding_shift(x - cast(less(x, 0), Type::INT32) * minimum(bits.beside(x), 1), bits);
}

Term Factor::times(Term x) const {
  return shift_away(fraction_product(shift_left(x, maximum(shift, 0)), multiplier), maximum(0 - shift, 0));
}

Term fraction_reciprocal(Term x) {
  const Term divisor = shift_right(x, 1) + 0x1p30;
  Term estimate = fraction_product(divisor, kReciprocalSlope) + kReciprocalIntercept;
  for (int step = 0; step < 3; ++step)
    estimate = estimate + fraction_product(estimate, 0x1p29 - fraction_product(divisor, estimate)) * 4;
  return doubled(estimate);
}

Factor inverse_square_root(Term x) {
  const Term ordinary = maximum(x, 2);
  const Term pairs = shift_right(headroom(ordinary), 1) - 1;
  const Term scaled = select(less(pairs, 0), shift_right(ordinary, 2), shift_left(ordinary, maximum(pairs, 0) * 2));
  const Term half = rounding_shift(shift_right(scaled, 1), 1);
  Term root = Operand(0x1p28).beside(x);
  for (int step = 0; step < 5; ++step) {
    const Term cube = fraction_product(fraction_product(root, root), root) * 64;
    root = (fraction_product(root, 3 * 0x1p27) - fraction_product(half, cube)) * 8;
  }
  root = shift_left(fraction_product(root, kRootOfHalf), maximum(pairs - 11, 0));
  return {select(less(x, 2), INT32_MAX, root), minimum(pairs - 11, 0)};
}

Term logarithm(Term x, int integer_bits) {
  const Term whole = headroom(x);
  const Term half = headroom(fraction_product(x, kRootOfHalf));
  const Term r = minimum(doubled(fraction_product(shift_left(x, whole), kRootOfHalf)), raised(x, half));
  const Term quarters = maximum((integer_bits - whole) * 4 - 3, (integer_bits - half) * 4 - 1);
  const Term offset = (r - kLogMiddle) * 2;
  const Term square = fraction_product(offset, offset);
  const Term above = fraction_product(offset, r) + fraction_product(fraction_product(offset, square), kLogNumerator);
  const Term mean = shift_right(r, 1) + (kLogMiddle + 1.) / 2;
  const Term below =
      fraction_product(mean, offset + kLogDenominator[0] + fraction_product(square, kLogDenominator[1])) +
      fraction_product(offset, kLogDenominator[2]);
  const Term ratio = fraction_product(shift_away(above, 6), fraction_reciprocal(below));
  return (fraction_product(quarters * 0x1p23, kLogOfTwo) + ratio) * 2;
}

}  // namespace tensorlane::tosa
