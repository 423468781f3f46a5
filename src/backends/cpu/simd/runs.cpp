// Copies inputs into the formats that the other loops read.
#include <algorithm>
#include <bit>
#include <cmath>

#include "backends/cpu/simd/functions.h"
#include "graph/quantization.h"

namespace tensorlane::cpu::simd {
namespace {

// Fills the runs with what `load` gives. Each call of `load` reads `kStep` bytes and makes one vector.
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
  if (centering.is_float) {
    return fill<32>(from, stride, to, [](const std::byte* at) {
      // Adding this leaves a whole number in the low bits as an integer.
      const Vector shift = wasm_f32x4_const_splat(0x1.8p23F);
      return wasm_i16x8_shuffle(wasm_f32x4_add(wasm_v128_load(at), shift),
                                wasm_f32x4_add(wasm_v128_load(at + 16), shift), 0, 2, 4, 6, 8, 10, 12, 14);
    });
  }
  if (to.format == Format::kInt16) {
    return fill<8>(from, stride, to,
                   [flip = wasm_u16x8_splat(centering.flip), zero = wasm_u16x8_splat(centering.zero)](const void* at) {
                     return wasm_i16x8_sub(wasm_v128_xor(wasm_u16x8_load8x8(at), flip), zero);
                   });
  }
  // Putting a byte into the low bits of the float 2^23 adds the byte to it.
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
  const size_t whole = (length - 1) / 8 * 8;
  const Vector rest = wasm_v128_load(row + whole) & first_lanes(length - whole);
  const Vector last = wasm_v128_load(row + whole + 4) & first_lanes(length - whole - 4);
  const auto for_each_eight = [&](auto use) __attribute__((always_inline)) {
    ROLLED for (size_t i = 0; i < whole; i += 8) use(i, wasm_v128_load(row + i), wasm_v128_load(row + i + 4));
    use(whole, rest, last);
  };
  std::array<Vector, 2> lows{};
  std::array<Vector, 2> highs{};
  for_each_eight([&](size_t, Vector a, Vector b) {
    lows = {wasm_f32x4_pmin(lows[0], a), wasm_f32x4_pmin(lows[1], b)};
    highs = {wasm_f32x4_pmax(highs[0], a), wasm_f32x4_pmax(highs[1], b)};
  });
  const RowQuantization plan =
      row_quantization(wasm_f32x4_extract_lane(across(wasm_f32x4_pmin, wasm_f32x4_pmin(lows[0], lows[1])), 0),
                       wasm_f32x4_extract_lane(across(wasm_f32x4_pmax, wasm_f32x4_pmax(highs[0], highs[1])), 0),
                       symmetric ? DynamicRange::kSymmetric : DynamicRange::kAsymmetric);
  const Vector zero = wasm_f32x4_splat(static_cast<float>(plan.zero_point));
  const Vector inverse = wasm_f32x4_splat(plan.inverse);
  const Vector sign = constant<-0.F>()[0];
  const Vector half = constant<0x1.fffffep-2F>()[0];
  const Vector least = constant<-128.F>()[0];
  const Vector most = constant<127.F>()[0];
  // Adding this leaves a whole number in the low bits as an integer.
  const Vector centering = wasm_f32x4_sub(constant<0x1.8p23F>()[0], zero);
  // Only a NaN gets past the clamp. This sum detects one, because a NaN stays in it.
  Vector sums{};
  const auto centered = [&](Vector value) {
    const Vector x = wasm_f32x4_add(zero, wasm_f32x4_mul(value, inverse));
    // Ties round away from 0.
    return wasm_f32x4_add(clamp(wasm_f32x4_trunc(wasm_f32x4_add(x, (x & sign) | half)), least, most), centering);
  };
  for_each_eight([&](size_t i, Vector a, Vector b) {
    const Vector first = centered(a);
    const Vector second = centered(b);
    sums = wasm_f32x4_add(sums, wasm_f32x4_sub(first, second));
    wasm_v128_store(out + i, wasm_i16x8_shuffle(first, second, 0, 2, 4, 6, 8, 10, 12, 14));
  });
  return wasm_v128_any_true(wasm_f32x4_ne(sums, sums)) ? NAN : plan.scale;
}

// The compiler vectorizes both loops.
int32_t store_centered(const float* row, size_t length, int8_t* out) {
  // Adding this leaves a whole number in the low bits as an integer.
  const auto whole = [](float x) { return static_cast<int16_t>(std::bit_cast<uint32_t>(x + 0x1.8p23F)); };
  int32_t low = 0;
  for (size_t i = 0; i < length; ++i) low = std::min<int32_t>(low, whole(row[i]));
  const int32_t zero_point = std::min(-128 - low, 127);
  for (size_t i = 0; i < length; ++i) out[i] = static_cast<int8_t>(whole(row[i]) + zero_point);
  return zero_point;
}

}  // namespace tensorlane::cpu::simd
