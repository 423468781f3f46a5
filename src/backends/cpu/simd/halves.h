// Widens float16 in registers. It is exact for every number, and keeps infinities and NaNs.
#pragma once

#include <array>

#include "backends/cpu/simd/vector.h"

namespace tensorlane::cpu::simd {

class Widener {
 public:
  // The engine would build a vector constant anew at each use, so these are made to look variable.
  [[gnu::always_inline]] Widener() {
    pin(exponent_);
    pin(upper_);
    pin(rebias_);
  }

  [[gnu::always_inline]] std::array<Vector, 2> operator()(Vector halves) const {
    // Float32's exponent has three more bits. They are 0, unless the number is not finite.
    const Vector is_finite = wasm_i16x8_gt(exponent_, halves & exponent_);
    const Vector high = (wasm_i16x8_shr(halves, 3) | upper_) ^ (is_finite & upper_);
    const Vector low = wasm_i16x8_shl(halves, 13);
    // The product moves the exponent to float32's bias, and normalizes subnormal numbers.
    return {wasm_f32x4_mul(wasm_i16x8_shuffle(low, high, 0, 8, 1, 9, 2, 10, 3, 11), rebias_),
            wasm_f32x4_mul(wasm_i16x8_shuffle(low, high, 4, 12, 5, 13, 6, 14, 7, 15), rebias_)};
  }

 private:
  Vector exponent_ = wasm_i16x8_splat(0x7C00);
  Vector upper_ = wasm_i16x8_splat(0x7000);
  Vector rebias_ = wasm_f32x4_splat(0x1p112F);
};

}  // namespace tensorlane::cpu::simd
