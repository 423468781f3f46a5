#include "backends/cpu/simd/rows.h"

#include <cmath>
#include <cstring>

#include "backends/cpu/simd/functions.h"

namespace tensorlane::cpu::simd {
namespace {

constexpr size_t kPackSize = sizeof(Pack) / sizeof(float);

[[gnu::always_inline]] inline Pack load(const float* from) {
  Pack pack;
  UNROLLED for (size_t i = 0; i < pack.size(); ++i) pack[i] = wasm_v128_load(from + 4 * i);
  return pack;
}

[[gnu::always_inline]] inline void store(float* to, const Pack& pack) {
  UNROLLED for (size_t i = 0; i < pack.size(); ++i) wasm_v128_store(to + 4 * i, pack[i]);
}

// Combines all the elements, and gives the result in each lane.
template <class Combine>
[[gnu::always_inline]] inline Vector across(Combine combine, const Pack& pack) {
  return simd::across(combine, combine(combine(pack[0], pack[1]), combine(pack[2], pack[3])));
}

// Loads the last elements of a row, which do not fill a pack, and pads them with `filler`.
[[gnu::always_inline]] inline Pack load_rest(const float* from, size_t count, float filler) {
  Pack pack = load(from);
  UNROLLED for (size_t i = 0; i < pack.size(); ++i) {
    pack[i] = wasm_v128_bitselect(pack[i], wasm_f32x4_splat(filler), first_lanes(count - 4 * i));
  }
  return pack;
}

}  // namespace

void softmax_rows(const float* from, float* to, size_t rows, size_t length) {
  const size_t rest = length % kPackSize;
  const size_t whole = length - rest;
  std::array<float, kPackSize> last;
  for (; rows > 0; --rows, from += length, to += length) {
    Pack peaks = load_rest(from + whole, rest, -INFINITY);
    store(last.data(), peaks);
    ROLLED for (size_t i = 0; i < whole; i += kPackSize) peaks = each(wasm_f32x4_pmax, peaks, load(from + i));
    const Vector peak = across(wasm_f32x4_pmax, peaks);
    Pack sums{};
    ROLLED for (size_t i = 0; i < length; i += kPackSize) {
      const Pack gaps =
          each([=](Vector x) { return wasm_f32x4_sub(x, peak); }, load(i < whole ? from + i : last.data()));
      const Pack powers = exponential(gaps);
      sums = each(wasm_f32x4_add, sums, powers);
      store(i < whole ? to + i : last.data(), powers);
    }
    const Vector share = wasm_f32x4_div(wasm_f32x4_splat(1), across(wasm_f32x4_add, sums));
    ROLLED for (size_t i = 0; i < whole; i += kPackSize) {
      store(to + i, each([=](Vector power) { return wasm_f32x4_mul(power, share); }, load(to + i)));
    }
    ROLLED for (size_t i = 0; i < rest; ++i) to[whole + i] = last[i] * wasm_f32x4_extract_lane(share, 0);
  }
}

void scale_and_shift(const float* from, float* to, size_t count, const float* numbers, size_t length, Bounds bounds) {
  const Vector min = wasm_f32x4_splat(bounds.min);
  const Vector max = wasm_f32x4_splat(bounds.max);
  size_t column = 0;
  ROLLED for (size_t i = 0; i < count; i += 4) {
    const Vector sum = multiply_add(wasm_v128_load(from + i), wasm_v128_load(numbers + column),
                                    wasm_v128_load(numbers + length + column));
    store_first(to + i, clamp(sum, min, max), count - i);
    column = column + 4 == length ? 0 : column + 4;
  }
}

}  // namespace tensorlane::cpu::simd
