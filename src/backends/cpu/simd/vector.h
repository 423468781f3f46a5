#pragma once

#include <wasm_simd128.h>

#include <cstddef>
#include <cstring>

#include "backends/cpu/simd/tiles.h"

// A tile lives in registers only if every loop over it is unrolled.
#define UNROLLED _Pragma("clang loop unroll(full)")
#define ROLLED _Pragma("clang loop unroll(disable)")

namespace tensorlane::cpu::simd {

using Vector = v128_t;

[[gnu::always_inline]] inline Vector multiply_add(Vector a, Vector b, Vector c) {
#ifdef __wasm_relaxed_simd__
  return wasm_f32x4_relaxed_madd(a, b, c);
#else
  return wasm_f32x4_add(wasm_f32x4_mul(a, b), c);
#endif
}

// Gives c - a * b.
[[gnu::always_inline]] inline Vector multiply_subtract(Vector a, Vector b, Vector c) {
#ifdef __wasm_relaxed_simd__
  return wasm_f32x4_relaxed_nmadd(a, b, c);
#else
  return wasm_f32x4_sub(c, wasm_f32x4_mul(a, b));
#endif
}

// Adds four products of bytes to each lane. It must not be used unless `byte_products` says how it reads `row`.
[[gnu::always_inline]] inline Vector add_byte_products([[maybe_unused]] Vector weights, [[maybe_unused]] Vector row,
                                                       Vector sums) {
#ifdef __wasm_relaxed_simd__
  return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(weights, row, sums);
#else
  return sums;
#endif
}

[[gnu::always_inline]] inline void transpose(Vector& a, Vector& b, Vector& c, Vector& d) {
  const Vector ab_low = wasm_i32x4_shuffle(a, b, 0, 4, 1, 5);
  const Vector ab_high = wasm_i32x4_shuffle(a, b, 2, 6, 3, 7);
  const Vector cd_low = wasm_i32x4_shuffle(c, d, 0, 4, 1, 5);
  const Vector cd_high = wasm_i32x4_shuffle(c, d, 2, 6, 3, 7);
  a = wasm_i64x2_shuffle(ab_low, cd_low, 0, 2);
  b = wasm_i64x2_shuffle(ab_low, cd_low, 1, 3);
  c = wasm_i64x2_shuffle(ab_high, cd_high, 0, 2);
  d = wasm_i64x2_shuffle(ab_high, cd_high, 1, 3);
}

// Each lane of the mask has all its bits or none.
[[gnu::always_inline]] inline Vector choose(Vector mask, Vector if_set, Vector if_clear) {
#ifdef __wasm_relaxed_simd__
  return wasm_i8x16_relaxed_laneselect(if_set, if_clear, mask);
#else
  return wasm_v128_bitselect(if_set, if_clear, mask);
#endif
}

// Keeps the compiler from computing a sum later than the code does. LLVM would put all of a tile's loads first, and
// they would not fit in x86's registers, which halves the speed.
[[gnu::always_inline]] inline void pin(Vector& sum) { asm volatile("" : "+r"(sum)); }

// A mask of the first `count` lanes. A count that has wrapped below 0 gives none.
[[gnu::always_inline]] inline Vector first_lanes(size_t count) {
  return wasm_i32x4_gt(wasm_u32x4_splat(count), wasm_i32x4_const(0, 1, 2, 3));
}

// Stores up to `count` lanes, and at least one.
[[gnu::always_inline]] inline void store_first(float* to, Vector four, size_t count) {
  if (count >= 4) return wasm_v128_store(to, four);
  wasm_v128_store32_lane(to, four, 0);
  if (count > 1) wasm_v128_store32_lane(to + 1, four, 1);
  if (count > 2) wasm_v128_store32_lane(to + 2, four, 2);
}

// A call of memcpy would cost more than a short copy does.
[[gnu::always_inline]] inline void copy_short(const std::byte* from, size_t size, std::byte* to) {
  ROLLED for (size_t at = 0; at + 16 <= size; at += 16) std::memcpy(to + at, from + at, 16);
  UNROLLED for (size_t piece = 8; piece > 0; piece /= 2) {
    const size_t at = size & ~(2 * piece - 1);
    if ((size & piece) != 0) std::memcpy(to + at, from + at, piece);
  }
}

// Combines the four lanes, and gives the result in each.
template <class Combine>
[[gnu::always_inline]] inline Vector across(Combine combine, Vector four) {
  const Vector two = combine(four, wasm_i32x4_shuffle(four, four, 2, 3, 0, 1));
  return combine(two, wasm_i32x4_shuffle(two, two, 1, 0, 3, 2));
}

// A NaN stays a NaN.
[[gnu::always_inline]] inline Vector clamp(Vector x, Vector min, Vector max) {
  return wasm_f32x4_pmin(wasm_f32x4_pmax(x, min), max);
}

}  // namespace tensorlane::cpu::simd
