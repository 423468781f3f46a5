#pragma once

#include <wasm_simd128.h>

#include <cstddef>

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

// Keeps a sum from being computed later than it is written. LLVM would put all of a tile's loads first, and they would
// not fit in x86's registers: that halves the speed.
[[gnu::always_inline]] inline void pin(Vector& sum) { asm volatile("" : "+r"(sum)); }

// A NaN stays one.
[[gnu::always_inline]] inline Vector clamp(Vector x, Vector min, Vector max) {
  return wasm_f32x4_pmin(wasm_f32x4_pmax(x, min), max);
}

}  // namespace tensorlane::cpu::simd
