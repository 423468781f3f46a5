// Vectors for kernels that are also compiled natively, and the steps for which C++ has no operator.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace tensorlane {

using Shorts = int16_t __attribute__((vector_size(16)));
using Words = int32_t __attribute__((vector_size(16)));
using Floats = float __attribute__((vector_size(16)));
using Doubles = double __attribute__((vector_size(16)));

// A row of integers. Its length is padded to a multiple of eight, and the padding means nothing.
using WordRow = std::span<Words>;

// The number of vectors in a row of `count` integers.
inline size_t words_for(size_t count) { return (count + 7) / 8 * 2; }
inline int32_t* integers_in(WordRow row) { return reinterpret_cast<int32_t*>(row.data()); }

template <class Vector>
[[gnu::always_inline]] inline Vector load_lanes(const void* from) {
  Vector lanes;
  std::memcpy(&lanes, from, sizeof(lanes));
  return lanes;
}

template <class Vector>
[[gnu::always_inline]] inline void store_lanes(void* to, Vector lanes) {
  std::memcpy(to, &lanes, sizeof(lanes));
}

// These two move two numbers. The spare lanes let the compiler find the one instruction that converts both.
[[gnu::always_inline]] inline Doubles load_as_doubles(const float* from) {
  const auto both = __builtin_bit_cast(Floats, Doubles{load_lanes<double>(from), 0});
  return __builtin_convertvector(__builtin_shufflevector(both, both, 0, 1), Doubles);
}

[[gnu::always_inline]] inline void store_as_floats(float* to, Doubles x) {
  Floats both = __builtin_convertvector(__builtin_shufflevector(x, Doubles{}, 0, 1, 2, 3), Floats);
#ifdef __wasm_simd128__
  // LLVM would otherwise see that two lanes are unused, and convert the others one by one.
  asm("" : "+r"(both));
#endif
  store_lanes(to, __builtin_bit_cast(Doubles, both)[0]);
}

[[gnu::always_inline]] inline Words clamp_lanes(Words x, int32_t min, int32_t max) {
  return __builtin_elementwise_min(__builtin_elementwise_max(x, Words{} + min), Words{} + max);
}

// Computes x / 2^bits, with ties away from zero. `bits` is positive, and adding half of 2^bits must not overflow.
[[gnu::always_inline]] inline Words rounding_shift(Words x, int bits) {
  return (x + (1 << (bits - 1)) + (x >> 31)) >> bits;
}

// Multiplies fractions of 15 bits, as FixedMath(16) does.
[[gnu::always_inline]] inline Shorts fraction_product(Shorts a, Shorts b) {
#ifdef __wasm_simd128__
  return __builtin_wasm_q15mulr_sat_s_i16x8(a, b);
#else
  for (int i = 0; i < 8; ++i) {
    const int product = (a[i] * b[i] + (1 << 14)) >> 15;
    a[i] = static_cast<int16_t>(product > INT16_MAX ? INT16_MAX : product);
  }
  return a;
#endif
}

// Adds the products of neighbouring lanes. A sum wraps around.
[[gnu::always_inline]] inline Words pair_products(Shorts a, Shorts b) {
#ifdef __wasm_simd128__
  return __builtin_wasm_dot_s_i32x4_i16x8(a, b);
#else
  Words sums{};
  for (int i = 0; i < 8; ++i) sums[i / 2] = static_cast<int32_t>(int64_t{a[i]} * b[i] + sums[i / 2]);
  return sums;
#endif
}

[[gnu::always_inline]] inline bool all_lanes(Words mask) {
#ifdef __wasm_simd128__
  return __builtin_wasm_all_true_i32x4(mask) != 0;
#else
  return (mask[0] & mask[1] & mask[2] & mask[3]) != 0;
#endif
}

[[gnu::always_inline]] inline Floats square_roots(Floats x) {
#ifdef __wasm_simd128__
  return __builtin_wasm_sqrt_f32x4(x);
#else
  return Floats{std::sqrt(x[0]), std::sqrt(x[1]), std::sqrt(x[2]), std::sqrt(x[3])};
#endif
}

}  // namespace tensorlane
