// Copies inputs into the formats that the other loops read, and results to where they belong.
#include <algorithm>

#include "backends/cpu/simd/finish.h"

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
    case 1: return each_run(1);
    case 2: return each_run(2);
    case 3: return each_run(3);
    case 4: return each_run(4);
    default: return each_run(vectors);
  }
}

}  // namespace

void copy_runs(const std::byte* from, size_t stride, Centering centering, const Runs& to) {
  if (to.format == Format::kFloat || to.format == Format::kByte) {
    return fill<16>(from, stride, to,
                    [flip = wasm_u8x16_splat(centering.flip)](const void* at) { return wasm_v128_load(at) ^ flip; });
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
  const Vector scale = wasm_f32x4_splat(centering.scale);
  fill<4>(from, stride, to, [&](const void* at) {
    return wasm_f32x4_mul(wasm_f32x4_sub(wasm_u32x4_extend_low_u16x8(wasm_u16x8_load8x8(at)) ^ bits, zero), scale);
  });
}

void fill_runs(const Runs& runs, uint32_t pattern) {
  fill<0>(nullptr, 0, runs, [all = wasm_u32x4_splat(pattern)](const void* /*at*/) { return all; });
}

void add_runs(const float* from, size_t stride, const Runs& to) {
  const auto [data, to_stride, count, length, format] = to;
  ROLLED for (size_t run = 0; run < count; ++run, from += stride) {
    auto* sums = reinterpret_cast<float*>(data + run * to_stride);
    size_t i = 0;
    ROLLED for (; i + 4 <= length; i += 4)
        wasm_v128_store(sums + i, wasm_f32x4_add(wasm_v128_load(sums + i), wasm_v128_load(from + i)));
    UNROLLED for (size_t rest = 0; rest < 3; ++rest) {
      if (i + rest < length) sums[i + rest] += from[i + rest];
    }
  }
}

void copy_pixels(const std::byte* from, size_t stride, size_t count, size_t size, const Target& target) {
  const size_t to_stride = target.stride;
  ROLLED for (std::byte* to = target.data; count > 0; --count, from += stride, to += to_stride)
      copy_short(from, size, to);
}

// The last few channels go through a buffer.
void store_sums(const float* sums, size_t count, size_t channels, const Target& target) {
  constexpr size_t kPixels = 8;
  if (channels % 4 != 0 && count > 1 && target.residual_channels <= 0 && target.slopes == nullptr) {
    // All the channels are alike, so the elements can be regrouped as one tile of long pixels, and a short one.
    const size_t length = count * channels / (4 * kPixels) * 4;
    Target joined = target;
    joined.stride = length * size_of(target.format);
    store_sums(sums, kPixels, length, joined);
    return store_sums(sums + kPixels * length, 1, count * channels - kPixels * length, joined.at(kPixels, 0));
  }
  std::array<Vector, kPixels> buffer;
  for (size_t pixel = 0; pixel < count; pixel += kPixels) {
    const size_t pixels = std::min(kPixels, count - pixel);
    std::array<const float*, kPixels> rows;
    UNROLLED for (size_t p = 0; p < kPixels; ++p) rows[p] = sums + (pixel + std::min(p, pixels - 1)) * channels;
    Target part = target.at(pixel, 0);
    for (size_t channel = 0; channel < channels; channel += 4) {
      Tile<kPixels, 1> tile;
      UNROLLED for (size_t p = 0; p < kPixels; ++p) tile[p][0] = wasm_v128_load(rows[p] + channel);
      const bool is_whole = channel + 4 <= channels;
      if (!is_whole) {
        part = part.at(0, channel);
        part.data = reinterpret_cast<std::byte*>(buffer.data());
        part.stride = sizeof(Vector);
      }
      finish<1>(tile, pixels, part, 0, is_whole ? channel : 0);
      if (is_whole) continue;
      copy_pixels(part.data, part.stride, pixels, channels % 4 * size_of(target.format), target.at(pixel, channel));
    }
  }
}

}  // namespace tensorlane::cpu::simd
