// Finds the largest and smallest elements, and their indices.
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "backends/cpu/simd/elementwise.h"
#include "backends/cpu/simd/pack.h"

namespace tensorlane::cpu::simd {
namespace {

// Gives the largest of the floats after `flip` has flipped their signs, or -infinity if all are NaN.
[[gnu::always_inline]] inline Vector largest_float(const float* row, size_t length, Vector flip) {
  const Vector none = wasm_f32x4_const_splat(-INFINITY);
  Vector best = none;
  size_t i = 0;
  if (length > 2 * kPackSize) {
    Pack bests{none, none, none, none};
    ROLLED for (; i + kPackSize < length; i += kPackSize) bests =
        each([=](Vector so_far, Vector x) { return wasm_f32x4_pmax(so_far, x ^ flip); }, bests, load(row + i));
    best = across(wasm_f32x4_pmax, bests);
  }
  ROLLED for (; i + 4 < length; i += 4) best = wasm_f32x4_pmax(best, wasm_v128_load(row + i) ^ flip);
  const Vector last = wasm_v128_bitselect(wasm_v128_load(row + i) ^ flip, none, first_lanes(length - i));
  return across(wasm_f32x4_pmax, wasm_f32x4_pmax(best, last));
}

// Gives the largest of the bytes after the bits of `flip` are inverted, which makes them unsigned.
[[gnu::always_inline]] inline Vector largest_byte(const std::byte* row, size_t length, Vector flip) {
  Vector best = wasm_i32x4_const_splat(0);
  size_t i = 0;
  for (; i + 16 < length; i += 16) best = wasm_u8x16_max(best, wasm_v128_load(row + i) ^ flip);
  const Vector inside = wasm_i8x16_gt(wasm_u8x16_splat(length - i),
                                      wasm_i8x16_const(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
  best = across(wasm_u8x16_max, wasm_u8x16_max(best, (wasm_v128_load(row + i) ^ flip) & inside));
  best = wasm_u8x16_max(best, wasm_u32x4_shr(best, 16));
  best = wasm_u8x16_max(best, wasm_u32x4_shr(best, 8));
  return wasm_i8x16_shuffle(best, best, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
}

// Gives the index of the first match, or 0 if there is none. `matches(i)` has a bit for each of the `kLanes` elements
// from `i` on.
template <size_t kLanes, class Matches>
[[gnu::always_inline]] inline size_t first_match(size_t length, Matches matches) {
  for (size_t i = 0; i < length; i += 2 * kLanes) {
    if (const uint32_t bits = matches(i) | matches(i + kLanes) << kLanes; bits != 0) {
      const size_t found = i + std::countr_zero(bits);
      return found < length ? found : 0;
    }
  }
  return 0;
}

template <bool kLargest>
void gather_extremes(const Plane& plane) {
  const auto pick = [](float a, float b) { return kLargest ? std::max(a, b) : std::min(a, b); };
  const Vector flip = wasm_f32x4_splat(kLargest ? 0.F : -0.F);
  const size_t length = plane.columns.size;
  for (ptrdiff_t row = 0; std::cmp_less(row, plane.rows.size); ++row) {
    auto* to = reinterpret_cast<float*>(plane.data[0] + row * plane.rows.strides[0]);
    const auto* from = reinterpret_cast<const float*>(plane.data[1] + row * plane.rows.strides[1]);
    if (plane.columns.strides[0] == 0) {
      *to = pick(*to, wasm_f32x4_extract_lane(largest_float(from, length, flip) ^ flip, 0));
    } else {
      std::transform(to, to + length, from, to, pick);
    }
  }
}

}  // namespace

Mapper extreme_mapper(bool largest) { return largest ? gather_extremes<true> : gather_extremes<false>; }

void find_extremes(const std::byte* rows, size_t count, size_t length, DType dtype, bool largest, int32_t* indices,
                   size_t index_stride) {
  if (dtype == DType::kFloat32) {
    const Vector flip = wasm_f32x4_splat(largest ? 0.F : -0.F);
    const auto* row = reinterpret_cast<const float*>(rows);
    for (; count > 0; --count, row += length, indices += index_stride) {
      const Vector best = largest_float(row, length, flip) ^ flip;
      *indices = static_cast<int32_t>(first_match<4>(
          length, [&](size_t i) { return wasm_i32x4_bitmask(wasm_f32x4_eq(wasm_v128_load(row + i), best)); }));
    }
    return;
  }
  const Vector flip = wasm_u8x16_splat((dtype == DType::kInt8 ? 0x80 : 0) ^ (largest ? 0 : 0xFF));
  for (; count > 0; --count, rows += length, indices += index_stride) {
    const Vector best = largest_byte(rows, length, flip) ^ flip;
    *indices = static_cast<int32_t>(first_match<16>(
        length, [&](size_t i) { return wasm_i8x16_bitmask(wasm_i8x16_eq(wasm_v128_load(rows + i), best)); }));
  }
}

// The row is cut into parts. Nothing can lead that is below a bound which `count` of their maxima reach, and bisection
// finds a high one. The maxima are kept in `positions` until then.
size_t find_leaders(const float* row, size_t length, size_t count, bool largest, int32_t* positions) {
  const Vector flip = wasm_f32x4_splat(largest ? 0.F : -0.F);
  const size_t parts = std::min(2 * count, length);
  const size_t size = length / parts;
  Vector bound = wasm_f32x4_const_splat(INFINITY);
  Vector high = wasm_f32x4_neg(bound);
  for (size_t i = 0; i < parts; ++i) {
    const Vector maximum = largest_float(row + i * size, size, flip);
    wasm_v128_store32_lane(positions + i, maximum, 0);
    bound = wasm_f32x4_pmin(bound, maximum);
    high = wasm_f32x4_pmax(high, maximum);
  }
  ROLLED for (int step = 0; step < 8; ++step) {
    const Vector middle = wasm_f32x4_mul(wasm_f32x4_add(bound, high), wasm_f32x4_const_splat(0.5F));
    size_t reaching = 0;
    ROLLED for (size_t i = 0; i + 4 <= parts; i += 4) reaching +=
        std::popcount(wasm_i32x4_bitmask(wasm_f32x4_ge(wasm_v128_load(positions + i), middle)));
    (reaching >= count ? bound : high) = middle;
  }
  size_t found = 0;
  for (size_t i = 0; i < length; i += 8) {
    const auto below = [&](size_t at) { return wasm_f32x4_lt(wasm_v128_load(row + at) ^ flip, bound); };
    uint32_t bits = wasm_i16x8_bitmask(wasm_i16x8_narrow_i32x4(below(i), below(i + 4))) ^ 0xFF;
    for (; bits != 0 && i + std::countr_zero(bits) < length; bits &= bits - 1)
      positions[found++] = static_cast<int32_t>(i + std::countr_zero(bits));
  }
  return found;
}

}  // namespace tensorlane::cpu::simd
