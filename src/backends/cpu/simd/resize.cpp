#include "backends/cpu/simd/resize.h"

#include "backends/cpu/simd/vector.h"

namespace tensorlane::cpu::simd {
namespace {

[[gnu::always_inline]] inline Vector mix(const float* low, const float* high, Vector weight) {
  const Vector from = wasm_v128_load(low);
  const Vector to = wasm_v128_load(high);
  // The gap between two equal infinities would be NaN.
  const Vector gap = wasm_v128_andnot(wasm_f32x4_sub(to, from), wasm_f32x4_eq(to, from));
  // A fused multiply-add would round some bytes another way than an engine that has none.
  return wasm_f32x4_add(wasm_f32x4_mul(gap, weight), from);
}

}  // namespace

void pick_pixels(const std::byte* row, std::span<const Tap> taps, size_t size, std::byte* to) {
  ROLLED for (const Tap& tap : taps) {
    copy_short(row + tap.low * size, size, to);
    to += size;
  }
}

void stretch_row(const float* row, std::span<const Tap> taps, size_t channels, float* to) {
  ROLLED for (const Tap& tap : taps) {
    const float* low = row + tap.low * channels;
    const float* high = row + tap.high * channels;
    const Vector weight = wasm_v128_load32_splat(&tap.weight);
    ROLLED for (size_t c = 0; c < channels; c += 4) wasm_v128_store(to + c, mix(low + c, high + c, weight));
    to += channels;
  }
}

void mix_rows(const float* low, const float* high, float weight, size_t length, float* to) {
  const Vector weights = wasm_f32x4_splat(weight);
  size_t i = 0;
  ROLLED for (; i + 4 < length; i += 4) wasm_v128_store(to + i, mix(low + i, high + i, weights));
  store_first(to + i, mix(low + i, high + i, weights), length - i);
}

}  // namespace tensorlane::cpu::simd
