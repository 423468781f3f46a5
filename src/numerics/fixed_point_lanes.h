// Fixed-point arithmetic on whole rows, in SIMD. Each function gives the same bits as its namesake for one number.
#pragma once

#include "graph/quantization.h"
#include "numerics/lanes.h"

namespace tensorlane {

// Applies FixedPoint::times. The factor is not negative, and was made from a real number.
void scale_row(WordRow row, FixedPoint factor);

// Adds `offset`, and saturates to `range`. The sum may be beyond 32 bits.
void offset_row(WordRow row, int64_t offset, IntegerRange range);

// Applies the logistic function or the hyperbolic tangent of FixedMath(16). `integer_bits` is from 0 to 6.
void squash_row(WordRow row, int integer_bits, bool is_tanh);

}  // namespace tensorlane
