// How the graph's elements are held in TOSA, which has no scales, no unsigned types and no int64.
//
// A uint8 is an int8 that is 128 less, an int4 is an int8, and an int64 is an int32.
#pragma once

#include <span>

#include "export/tosa/terms.h"

namespace tensorlane::tosa {

// Gives the TOSA type that holds a dtype. Throws `unsupported` if there is none.
Type type_of(DType dtype);
using tensorlane::range_of;
IntegerRange range_of(Type type);
// These give the number that TOSA holds for a stored integer, and for a zero point.
int64_t held(int64_t stored, DType dtype);
inline int64_t held_zero(const ElementType& element) { return held(element.zero_point(), element.dtype()); }

Term constant(Writer& w, const Tensor& tensor);

// These convert the file's inputs and outputs, which have the same bits as the model's even if those are unsigned.
Term from_port(Term x, DType dtype);
Term to_port(Term x, DType dtype);

// Computes (x - input_zero) * factor + output_zero, saturated. There is one factor, or one for each index of the last
// axis. It rounds as `FixedPoint::times` does, or for int48 as `times_wide` does. Only int8 can have a zero point.
Term rescale(Term x, std::span<const FixedPoint> factors, Type type, int64_t input_zero = 0, int64_t output_zero = 0);
Term rescale(Term x, FixedPoint factor, Type type, int64_t input_zero = 0, int64_t output_zero = 0);

// Gives the stored integers less their zero point, as int32.
Term centered(Term x, const ElementType& element);
// Converts int32 values back to an unquantized type, wrapping around.
Term wrapped(Term x, DType dtype);
// Scales as `rescale` does, and stores the result with the element's zero point, within the bounds.
Term requantize(Term x, std::span<const FixedPoint> factors, const ElementType& element, Bounds bounds);
Term requantize(Term x, FixedPoint factor, const ElementType& element, Bounds bounds);
// Does the same for int32 values that need no scaling.
Term saturated(Term x, const ElementType& element, Bounds bounds);
Term bounded(Term x, const ElementType& element, Bounds bounds);

}  // namespace tensorlane::tosa
