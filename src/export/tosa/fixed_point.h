// The functions of numerics/fixed_point.h, step for step, on int32 terms.
#pragma once

#include "export/tosa/terms.h"

namespace tensorlane::tosa {

// Computes x / 2^bits, with ties away from zero.
Term shift_away(Term x, Operand bits);

// A `FixedPoint` that is known only at run time.
struct Factor {
  Term multiplier;
  Term shift;

  Term times(Term x) const;
};

// Computes 1 / (1 + x), where x and the result are fractions of 2^31.
Term fraction_reciprocal(Term x);
Factor inverse_square_root(Term x);
Term logarithm(Term x, int integer_bits);

}  // namespace tensorlane::tosa
