// TOSA's plain operators as functions, so that a formula reads as one. Operands broadcast, whatever their ranks.
#pragma once

#include "export/tosa/writer.h"
#include "graph/tensor.h"

namespace tensorlane::tosa {

// Integers wrap around to the type.
Term constant(Writer& w, Type type, const Shape& shape, const Ints& values);
Term floats(Writer& w, const Shape& shape, const Reals& values);
// A constant of shape [1], such as a zero point.
Term number(Writer& w, Type type, double value);

// A term, or a number that takes the type of the other operand.
class Operand {
 public:
  Operand(Term term) : term_(term) {}
  Operand(double value) : value_(value) {}

  Term beside(const Operand& other) const;

 private:
  Term term_;
  double value_ = 0;
};

Term apply(Code code, Term x);
Term apply(Code code, Operand a, Operand b);

inline Term operator+(Operand a, Operand b) { return apply(Code::ADD, a, b); }
inline Term operator-(Operand a, Operand b) { return apply(Code::SUB, a, b); }
inline Term operator*(Operand a, Operand b) { return apply(Code::MUL, a, b); }
inline Term minimum(Operand a, Operand b) { return apply(Code::MINIMUM, a, b); }
inline Term maximum(Operand a, Operand b) { return apply(Code::MAXIMUM, a, b); }
inline Term shift_left(Term x, Operand bits) { return apply(Code::LOGICAL_LEFT_SHIFT, x, bits); }
inline Term shift_right(Term x, Operand bits) { return apply(Code::ARITHMETIC_RIGHT_SHIFT, x, bits); }
inline Term equal(Operand a, Operand b) { return apply(Code::EQUAL, a, b); }
inline Term less(Operand a, Operand b) { return apply(Code::GREATER, b, a); }
inline Term at_least(Operand a, Operand b) { return apply(Code::GREATER_EQUAL, a, b); }
inline Term both(Term a, Term b) { return apply(Code::LOGICAL_AND, a, b); }
inline Term either(Term a, Term b) { return apply(Code::LOGICAL_OR, a, b); }
inline Term unequal(Operand a, Operand b) { return apply(Code::LOGICAL_NOT, equal(a, b)); }

// Multiplies two int32 fractions of 2^31, and rounds to the nearest.
Term fraction_product(Operand a, Operand b);
// Computes x / 2^bits, with ties upwards.
Term rounding_shift(Term x, Operand bits);
Term select(Term condition, Operand if_true, Operand if_false);
Term cast(Term x, Type type);
Term clamp(Term x, double min, double max);
// The reduced axis stays, with the size 1.
Term reduce(Code code, Term x, size_t axis);

Term reshape(Term x, const Shape& shape);
Term transpose(Term x, const Ints& permutation);
Term broadcast(Term x, const Shape& shape);
Term slice(Term x, const Ints& starts, const Shape& counts);
Term slice_axis(Term x, size_t axis, int64_t start, int64_t count);
Term pad(Term x, const Ints& before, const Ints& after, Term value);
Term pad_axis(Term x, size_t axis, int64_t before, int64_t after, double value = 0);
Term concat(const Terms& parts, size_t axis);
// The indices are int32, and their first `batch_axes` are those of `x`.
Term gather(Term x, Term indices, size_t axis, size_t batch_axes = 0);

}  // namespace tensorlane::tosa
