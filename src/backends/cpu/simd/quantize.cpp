// Quantizes the inputs of layers that have a dynamic range.
#include <cmath>

#include "backends/cpu/simd/pack.h"

namespace tensorlane::cpu::simd {
namespace {

// The numbers are small, unless the result does not count.
[[gnu::always_inline]] inline Vector truncate(Vector x) {
#ifdef __wasm_relaxed_simd__
  return wasm_i32x4_relaxed_trunc_f32x4(x);
#else
  return wasm_i32x4_trunc_sat_f32x4(x);
#endif
}

}  // namespace

Bounds range_of(const float* floats, size_t count) {
  Vector zero{};
  pin(zero);
  // What lies past the end reads as 0.
  const size_t whole = count / kPackSize * kPackSize;
  const Pack last = load_rest(floats + whole, count - whole, 0);
  Pack lows = each(wasm_f32x4_pmin, Pack{}, last);
  Pack highs = each(wasm_f32x4_pmax, Pack{}, last);
  // A product with 0 is NaN unless the other factor is finite.
  Pack faults = each(wasm_f32x4_sub, last, last);
  ROLLED for (size_t i = 0; i < whole; i += kPackSize) {
    UNROLLED for (size_t v = 0; v < lows.size(); ++v) {
      const Vector x = wasm_v128_load(floats + i + 4 * v);
      lows[v] = wasm_f32x4_pmin(lows[v], x);
      highs[v] = wasm_f32x4_pmax(highs[v], x);
      faults[v] = multiply_add(x, zero, faults[v]);
      pin(faults[v]);
    }
  }
  const Vector fault = across(wasm_f32x4_add, faults);
  return {wasm_f32x4_extract_lane(wasm_f32x4_add(across(wasm_f32x4_pmin, lows), fault), 0),
          wasm_f32x4_extract_lane(wasm_f32x4_add(across(wasm_f32x4_pmax, highs), fault), 0)};
}

void quantize(const float* floats, size_t count, const RowQuantization& plan, uint8_t flip, Format format,
              std::byte* to) {
  const Vector zero = wasm_f32x4_splat(static_cast<float>(plan.zero_point));
  const Vector inverse = wasm_f32x4_splat(plan.inverse);
  const Vector sign = constant<-0.F>()[0];
  const Vector half = constant<0x1.fffffep-2F>()[0];
  const Vector flips = wasm_u8x16_splat(flip);
  // Ties round away from 0.
  const auto nearest = [&](Vector value) {
    const Vector x = wasm_f32x4_add(zero, wasm_f32x4_mul(value, inverse));
    return truncate(wasm_f32x4_add(x, (x & sign) | half));
  };
  ROLLED for (size_t i = 0; i < count; i += kPackSize) {
    const Pack whole = each(nearest, load(floats + i));
    const Vector bytes = flips ^ wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(whole[0], whole[1]),
                                                         wasm_i16x8_narrow_i32x4(whole[2], whole[3]));
    if (format == Format::kByte) {
      wasm_v128_store(to + i, bytes);
    } else {
      wasm_v128_store(to + 2 * i, wasm_u16x8_extend_low_u8x16(bytes));
      wasm_v128_store(to + 2 * i + 16, wasm_u16x8_extend_high_u8x16(bytes));
    }
  }
}

}  // namespace tensorlane::cpu::simd
