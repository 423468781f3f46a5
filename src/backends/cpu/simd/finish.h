// The epilogue of our kernels: it adds the residual to a tile of sums, applies the bounds and the activation, and
// stores the tile.
#pragma once

#include <array>
#include <cstring>

#include "backends/cpu/simd/vector.h"

namespace tensorlane::cpu::simd {

template <size_t kPixels, size_t kVectors>
using Tile = std::array<std::array<Vector, kVectors>, kPixels>;

// Calls `use(sums, pixel, vector)` for the first `count` pixels, of which there are at least `kLeast`.
template <size_t kLeast, size_t kPixels, size_t kVectors, class Use>
[[gnu::always_inline]] inline void for_each(Tile<kPixels, kVectors>& tile, size_t count, Use use) {
  UNROLLED for (size_t p = 0; p < kPixels; ++p) {
    if (p >= kLeast && p >= count) break;
    UNROLLED for (size_t v = 0; v < kVectors; ++v) use(tile[p][v], p, v);
  }
}

// Stores a tile of integers as int16 or as bytes. It narrows several vectors into one, and stores that in pieces.
template <size_t kLeast, size_t kPixels, size_t kVectors>
[[gnu::always_inline]] inline void store_narrowed(const Tile<kPixels, kVectors>& tile, size_t count,
                                                  const Target& target, std::byte* to) {
  constexpr size_t kAll = kPixels * kVectors;
  const size_t stride = target.stride;
  const auto pair = [&](size_t i) __attribute__((always_inline)) {
    const auto at = [&](size_t j) { return j < kAll ? tile[j / kVectors][j % kVectors] : tile[0][0]; };
    return wasm_i16x8_narrow_i32x4(at(i), at(i + 1));
  };
  const auto store = [&]<size_t kSize>(Vector narrowed, size_t first) __attribute__((always_inline)) {
    constexpr size_t kJoined = kVectors % 2 == 0 ? 2 : 1;
    constexpr size_t kPiece = 4 * kSize * kJoined;
    UNROLLED for (size_t piece = 0; piece < 16 / kPiece; ++piece) {
      const size_t i = first + piece * kJoined;
      if (i >= kAll || (i / kVectors >= kLeast && i / kVectors >= count)) break;
      std::memcpy(to + i / kVectors * stride + i % kVectors * 4 * kSize,
                  reinterpret_cast<const std::byte*>(&narrowed) + piece * kPiece, kPiece);
    }
  };
  if (target.format == Format::kInt16) {
    UNROLLED for (size_t i = 0; i < kAll; i += 2) store.template operator()<2>(pair(i), i);
    return;
  }
  const Vector lowest = wasm_v128_load8_splat(&target.lowest);
  UNROLLED for (size_t i = 0; i < kAll; i += 4) {
    const Vector bytes = wasm_u8x16_narrow_i16x8(pair(i), pair(i + 2 < kAll ? i + 2 : i));
    store.template operator()<1>(wasm_i8x16_add(bytes, lowest), i);
  }
}

// A kernel that only ever stores float32 says so with `kFloats`, and is smaller for it.
template <size_t kLeast, bool kFloats = false, size_t kPixels, size_t kVectors>
[[gnu::always_inline]] inline void finish(Tile<kPixels, kVectors>& tile, size_t count, const Target& target,
                                          size_t pixel, size_t channel) {
  const auto all = [&](auto use) __attribute__((always_inline)) { for_each<kPixels>(tile, kPixels, use); };
  const auto valid = [&](auto use) __attribute__((always_inline)) { for_each<kLeast>(tile, count, use); };
  if (const int32_t left = target.residual_channels - static_cast<int32_t>(channel); left > 0) {
    const float* residual = target.residual + pixel * target.residual_stride + channel;
    valid([&](Vector& sums, size_t p, size_t v) {
      // A wide tile would read further past the last pixel than a buffer has to spare.
      if (kVectors > 4 && static_cast<int32_t>(4 * v) >= left) return;
      const Vector lanes = wasm_u32x4_make(4 * v, 4 * v + 1, 4 * v + 2, 4 * v + 3);
      const Vector added = wasm_v128_load(residual + p * target.residual_stride + 4 * v);
      sums = wasm_f32x4_add(sums, wasm_v128_and(added, wasm_i32x4_gt(wasm_i32x4_splat(left), lanes)));
    });
  }
  const Vector min = wasm_v128_load32_splat(&target.min);
  const Vector max = wasm_v128_load32_splat(&target.max);
  const Vector zero = wasm_f32x4_const_splat(0);
  all([&](Vector& sums, size_t, size_t) { sums = clamp(sums, min, max); });
  if (target.activation == Activation::kSlopes) {
    all([&](Vector& sums, size_t, size_t v) {
      sums = multiply_add(wasm_f32x4_pmin(sums, zero), wasm_v128_load(target.slopes + channel + 4 * v),
                          wasm_f32x4_pmax(sums, zero));
    });
  } else if (target.activation == Activation::kHardSwish) {
    all([&](Vector& sums, size_t, size_t) {
      const Vector gate = multiply_add(sums, wasm_f32x4_const_splat(1.F / 6), wasm_f32x4_const_splat(0.5F));
      sums = wasm_f32x4_mul(sums, clamp(gate, zero, wasm_f32x4_const_splat(1)));
    });
  }

  const size_t stride = target.stride;
  std::byte* const row = target.data + pixel * stride;
  if (kFloats || target.format <= Format::kRounded) {
    if (!kFloats && target.format == Format::kRounded)
      all([](Vector& sums, size_t, size_t) { sums = wasm_f32x4_nearest(sums); });
    valid([&](Vector sums, size_t p, size_t v) { wasm_v128_store(row + 4 * channel + p * stride + 16 * v, sums); });
    return;
  }
  // Adding this rounds a small number, and leaves it in the low bits as an integer. Bytes are counted from the lowest,
  // so that they are unsigned.
  const Vector rounder = wasm_f32x4_const_splat(0x1.8p23F);
  const Vector origin = target.format == Format::kInt16 ? rounder : wasm_f32x4_add(min, rounder);
  all([&](Vector& sums, size_t, size_t) { sums = wasm_i32x4_sub(wasm_f32x4_add(sums, rounder), origin); });
  store_narrowed<kLeast>(tile, count, target, row + channel * size_of(target.format));
}

}  // namespace tensorlane::cpu::simd
