// How rows of float32 become integers, so that they can multiply weights in blocks by integer dot products.
//
// A chunk's inputs are divided by a scale and rounded. Rows that may be rounded keep 8 bits, which is one digit. Others
// keep 23 bits below the largest of the chunk, in two or three signed digits. The sums of a chunk are exact.
#pragma once

#include "backends/cpu/simd/stored.h"
#include "backends/cpu/simd/vector.h"

namespace tensorlane::cpu::simd {

// For weights of `kBits` bits. A chunk is four words of 32 bits. A dot product takes one field of a word: the values
// that lie at the same place in each of its bytes, or of its 16-bit halves.
template <size_t kBits>
struct Digits {
#ifdef __wasm_relaxed_simd__
  // Every engine agrees on the dot product of bytes if one side has at most 7 bits.
  static constexpr size_t kWidth = kBits == 4 ? 8 : 16;
#else
  static constexpr size_t kWidth = 16;
#endif
  static constexpr size_t kValues = kChunkBits / kBits;
  static constexpr size_t kFields = kWidth / kBits;
  static constexpr size_t kSteps = 4 * kFields;
  static constexpr size_t kDigitBits = kWidth == 8 ? 8 : 12;
  static constexpr size_t kAllDigits = 24 / kDigitBits;

  // A group has its scales. Then for each digit, from the lowest, it has their sums and a vector for each step.
  static constexpr size_t sums_at(size_t digit) { return sizeof(Vector) * (1 + digit * (1 + kSteps)); }
  static constexpr size_t step_at(size_t digit, size_t step) { return sums_at(digit) + sizeof(Vector) * (1 + step); }

  [[gnu::always_inline]] static Vector field_mask() {
    Vector mask = kWidth == 8 ? wasm_i8x16_splat(15) : wasm_i16x8_splat((1 << kBits) - 1);
    pin(mask);
    return mask;
  }

  [[gnu::always_inline]] static Vector field_of(Vector words, size_t field, Vector mask) {
    const Vector shifted = wasm_u16x8_shr(words, field * kBits);
    return (field + 1) * kBits == 16 ? shifted : shifted & mask;
  }

  [[gnu::always_inline]] static Vector add_products(Vector digits, Vector field, Vector sums) {
    if constexpr (kWidth == 8) return add_byte_products(digits, field, sums);
    return wasm_i32x4_add(sums, wasm_i32x4_dot_i16x8(digits, field));
  }
};

}  // namespace tensorlane::cpu::simd
