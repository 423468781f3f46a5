// Brings inputs into the formats that the other loops read.
#include <algorithm>
#include <cmath>

#include "backends/cpu/simd/vector.h"
#include "graph/quantization.h"

namespace tensorlane::cpu::simd {
namespace {

// `load` reads as many bytes as make one vector, which is `kStep`.
template <size_t kStep, class Load>
[[gnu::always_inline]] inline void fill(const std::byte* from, size_t stride, const Runs& runs, Load load) {
  const size_t vectors = (runs.length * size_of(runs.format) + 15) / 16;
  const size_t to_stride = runs.stride;
  std::byte* to = runs.data;
  const auto each_run = [&](size_t count) __attribute__((always_inline)) {
    ROLLED for (size_t left = runs.count; left > 0; --left, from += stride, to += to_stride) {
      for (size_t v = 0; v < count; ++v) wasm_v128_store(to + 16 * v, load(from + kStep * v));
    }
  };
  // Most runs are short: a slice, or a few pixels of three channels.
  switch (vectors) {
    case 2: return each_run(2);
    case 3: return each_run(3);
    case 4: return each_run(4);
    default: return each_run(vectors);
  }
}

}  // namespace

void copy_runs(const std::byte* from, size_t stride, Centering centering, const Runs& to) {
  if (to.format == Format::kFloat) return fill<16>(from, stride, to, [](const void* at) { return wasm_v128_load(at); });
  if (to.format == Format::kInt16) {
    return fill<8>(from, stride, to,
                   [flip = wasm_u16x8_splat(centering.flip), zero = wasm_u16x8_splat(centering.zero)](const void* at) {
                     return wasm_i16x8_sub(wasm_v128_xor(wasm_u16x8_load8x8(at), flip), zero);
                   });
  }
  // A byte in the low bits of 2^23 is added to it.
  const Vector bits = wasm_v128_or(wasm_f32x4_const_splat(0x1p23F), wasm_u32x4_splat(centering.flip));
  const Vector zero = wasm_f32x4_splat(0x1p23F + static_cast<float>(centering.zero));
  fill<4>(from, stride, to, [&](const void* at) {
    return wasm_f32x4_sub(wasm_v128_xor(wasm_u32x4_extend_low_u16x8(wasm_u16x8_load8x8(at)), bits), zero);
  });
}

void clear_runs(const Runs& runs) {
  fill<0>(nullptr, 0, runs, [](const void* /*at*/) { return wasm_i32x4_const_splat(0); });
}

float quantize_centered(const float* row, size_t length, bool symmetric, int16_t* out) {
  // What lies past the end reads as 0, which is in every row's range.
  const auto load = [&](size_t i) { return wasm_v128_and(wasm_v128_load(row + i), first_lanes(length - i)); };
  Vector low = wasm_f32x4_const_splat(0);
  Vector high = low;
  for (size_t i = 0; i < length; i += 4) {
    low = wasm_f32x4_pmin(low, load(i));
    high = wasm_f32x4_pmax(high, load(i));
  }
  const RowQuantization plan = row_quantization(wasm_f32x4_extract_lane(across(wasm_f32x4_pmin, low), 0),
                                                wasm_f32x4_extract_lane(across(wasm_f32x4_pmax, high), 0),
                                                symmetric ? DynamicRange::kSymmetric : DynamicRange::kAsymmetric);
  const Vector zero = wasm_f32x4_splat(static_cast<float>(plan.zero_point));
  Vector nans = wasm_i32x4_const_splat(0);
  for (size_t i = 0; i < length; i += 4) {
    const Vector x = wasm_f32x4_add(zero, wasm_f32x4_mul(load(i), wasm_f32x4_splat(plan.inverse)));
    nans = wasm_v128_or(nans, wasm_f32x4_ne(x, x));
    // Halves round away from 0.
    const Vector half =
        wasm_v128_or(wasm_v128_and(x, wasm_f32x4_const_splat(-0.F)), wasm_f32x4_const_splat(0x1.fffffep-2F));
    const Vector stored =
        clamp(wasm_f32x4_trunc(wasm_f32x4_add(x, half)), wasm_f32x4_const_splat(-128), wasm_f32x4_const_splat(127));
    const Vector bits = wasm_f32x4_add(wasm_f32x4_sub(stored, zero), wasm_f32x4_const_splat(0x1.8p23F));
    wasm_v128_store64_lane(out + i, wasm_i16x8_shuffle(bits, bits, 0, 2, 4, 6, 0, 2, 4, 6), 0);
  }
  return wasm_v128_any_true(nans) ? NAN : plan.scale;
}

}  // namespace tensorlane::cpu::simd
