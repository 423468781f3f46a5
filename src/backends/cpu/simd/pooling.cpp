#include "backends/cpu/simd/pooling.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "backends/cpu/simd/vector.h"

namespace tensorlane::cpu::simd {
namespace {

// Gives the first column of the image that a result's window covers, and how many it covers.
[[gnu::always_inline]] inline std::array<size_t, 2> covered(const PoolRow& row, size_t result) {
  const int32_t start = static_cast<int32_t>(result * row.stride) - row.padding;
  const size_t first = std::clamp(start, 0, row.width);
  return {first, std::clamp(start + row.size, 0, row.width) - first};
}

// Pools `4 * kVectors` channels of the window that starts at `from`.
template <bool kAverage, size_t kVectors>
[[gnu::always_inline]] inline std::array<Vector, kVectors> pool_window(const PoolRow& row, const float* from,
                                                                       size_t columns, Vector neutral) {
  const auto combine = [](Vector so_far, Vector x) {
    return kAverage ? wasm_f32x4_add(so_far, x) : wasm_f32x4_pmax(so_far, x);
  };
  std::array<Vector, kVectors> totals;
  UNROLLED for (Vector& total : totals) total = neutral;
  ROLLED for (size_t y = 0; y < row.rows; ++y, from += row.width * row.channels) {
    // A sum for each row keeps the rounding error of a large window small.
    std::array<Vector, kVectors> line;
    UNROLLED for (size_t v = 0; v < kVectors; ++v) line[v] = kAverage ? neutral : totals[v];
    const float* pixel = from;
    ROLLED for (size_t x = 0; x < columns; ++x, pixel += row.channels) {
      UNROLLED for (size_t v = 0; v < kVectors; ++v) line[v] = combine(line[v], wasm_v128_load(pixel + 4 * v));
    }
    UNROLLED for (size_t v = 0; v < kVectors; ++v) totals[v] = kAverage ? combine(totals[v], line[v]) : line[v];
  }
  return totals;
}

template <bool kAverage>
void pool(const PoolRow& shared) {
  const PoolRow row = shared;
  const Vector neutral = wasm_f32x4_splat(kAverage ? 0 : -INFINITY);
  const Vector min = wasm_f32x4_splat(row.bounds.min);
  const Vector max = wasm_f32x4_splat(row.bounds.max);
  auto* to = reinterpret_cast<float*>(row.to);
  ROLLED for (size_t result = 0; result < row.results; ++result, to += row.channels) {
    const auto [first, columns] = covered(row, result);
    const float* from = reinterpret_cast<const float*>(row.from) + first * row.channels;
    const Vector share = wasm_f32x4_splat(1 / static_cast<float>(row.rows * columns));
    const auto finish = [&](Vector total) { return clamp(kAverage ? wasm_f32x4_mul(total, share) : total, min, max); };
    size_t c = 0;
    ROLLED for (; c + 16 <= row.channels; c += 16) {
      const auto totals = pool_window<kAverage, 4>(row, from + c, columns, neutral);
      UNROLLED for (size_t v = 0; v < 4; ++v) wasm_v128_store(to + c + 4 * v, finish(totals[v]));
    }
    ROLLED for (; c < row.channels; c += 4) {
      store_first(to + c, finish(pool_window<kAverage, 1>(row, from + c, columns, neutral)[0]), row.channels - c);
    }
  }
}

}  // namespace

void average_pool(const PoolRow& row) { pool<true>(row); }
void max_pool(const PoolRow& row) { pool<false>(row); }

void max_pool_bytes(const PoolRow& row) {
  const Vector flip = wasm_u8x16_splat(row.flip);
  const Vector min = wasm_u8x16_splat(static_cast<uint8_t>(row.bounds.min));
  const Vector max = wasm_u8x16_splat(static_cast<uint8_t>(row.bounds.max));
  const size_t channels = row.channels;
  const size_t pitch = row.width * channels;
  ROLLED for (size_t result = 0; result < row.results; ++result) {
    const auto [first, columns] = covered(row, result);
    ROLLED for (size_t c = 0; c < channels; c += 16) {
      Vector largest = min;
      const std::byte* line = row.from + first * channels + c;
      ROLLED for (size_t y = row.rows; y > 0; --y, line += pitch) {
        ROLLED for (size_t x = 0; x < columns; ++x) largest =
            wasm_u8x16_max(largest, wasm_v128_load(line + x * channels) ^ flip);
      }
      const Vector stored = wasm_u8x16_min(largest, max) ^ flip;
      std::byte* to = row.to + result * channels + c;
      if (c + 16 <= channels) {
        wasm_v128_store(to, stored);
      } else {
        const Vector last = stored;
        copy_short(reinterpret_cast<const std::byte*>(&last), channels - c, to);
      }
    }
  }
}

}  // namespace tensorlane::cpu::simd
