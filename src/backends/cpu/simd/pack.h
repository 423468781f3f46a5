// Works on several vectors at once. Each step of a function waits for the one before it, and the other vectors keep the
// processor busy meanwhile.
#pragma once

#include <array>

#include "backends/cpu/simd/vector.h"

namespace tensorlane::cpu::simd {

using Pack = std::array<Vector, 4>;
inline constexpr size_t kPackSize = sizeof(Pack) / sizeof(float);

template <class Function, class... Packs>
[[gnu::always_inline]] inline Pack each(Function function, const Packs&... packs) {
  Pack result;
  UNROLLED for (size_t i = 0; i < result.size(); ++i) result[i] = function(packs[i]...);
  return result;
}

// V8 builds a constant vector anew at each use, in four instructions. Loading one takes only one.
template <float kValue>
[[gnu::always_inline]] inline Pack constant() {
  static const volatile float stored = kValue;
  const Vector value = wasm_f32x4_splat(stored);
  return {value, value, value, value};
}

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
  return across(combine, combine(combine(pack[0], pack[1]), combine(pack[2], pack[3])));
}

// Keeps the first `count` elements, and puts `filler` in the place of the others.
[[gnu::always_inline]] inline Pack keep_first(Pack pack, size_t count, float filler) {
  UNROLLED for (size_t i = 0; i < pack.size(); ++i) {
    pack[i] = wasm_v128_bitselect(pack[i], wasm_f32x4_splat(filler), first_lanes(count - 4 * i));
  }
  return pack;
}

// Loads the last elements of a row, which do not fill a pack, and pads them with `filler`.
[[gnu::always_inline]] inline Pack load_rest(const float* from, size_t count, float filler) {
  return keep_first(load(from), count, filler);
}

}  // namespace tensorlane::cpu::simd
