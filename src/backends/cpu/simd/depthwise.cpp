// Depthwise filters. Each input is loaded once for all the results of a tile that it is part of.
#include "backends/cpu/simd/finish.h"

namespace tensorlane::cpu::simd {
namespace {

template <size_t kWidth, size_t kStride, size_t kTile>
[[gnu::always_inline]] inline void add_taps(Tile<kTile, 1>& tile, const float* pixels, const float* taps) {
  std::array<Vector, kWidth> weights;
  UNROLLED for (size_t k = 0; k < kWidth; ++k) weights[k] = wasm_v128_load(taps + 4 * k);
  UNROLLED for (size_t i = 0; i < (kTile - 1) * kStride + kWidth; ++i) {
    const Vector input = wasm_v128_load(pixels + i * kSlice);
    UNROLLED for (size_t t = 0; t < kTile; ++t) {
      if (i < t * kStride || i >= t * kStride + kWidth) continue;
      tile[t][0] = multiply_add(input, weights[i - t * kStride], tile[t][0]);
      pin(tile[t][0]);
    }
  }
}

// Adds one tap, for any stride.
template <size_t kTile>
[[gnu::always_inline]] inline void add_tap(Tile<kTile, 1>& tile, const float* pixels, const float* tap, size_t stride) {
  const Vector weight = wasm_v128_load(tap);
  UNROLLED for (size_t t = 0; t < kTile; ++t) tile[t][0] =
      multiply_add(wasm_v128_load(pixels + t * stride * kSlice), weight, tile[t][0]);
}

// Computes one row of results. With a `kWidth` of 1 it serves any filter, one tap at a time, and with a `kStride` of 0
// any stride.
template <size_t kWidth, size_t kStride, size_t kTile>
void depthwise_row(const DepthwiseRow& task, const Target& target) {
  for (size_t x = 0; x < task.width; x += kTile) {
    const float* bias = task.weights;
    for (size_t channel = 0; channel < task.channels; channel += 4, bias += 4 * (1 + task.taps)) {
      Tile<kTile, 1> tile;
      for_each<kTile>(tile, kTile, [&](Vector& sums, size_t, size_t) { sums = wasm_v128_load(bias); });
      const float* taps = bias + 4 * (1 + task.skipped_taps);
      const size_t offset = x * (kStride == 0 ? task.stride : kStride) * kSlice + channel;
      const float* const* const end = task.rows + task.row_count;
      ROLLED for (const float* const* row = task.rows; row != end; ++row) {
        const float* pixels = *row + offset;
        ROLLED for (size_t left = kWidth == 1 ? task.filter_width : 1; left > 0;
                    --left, taps += 4 * kWidth, pixels += task.dilation * kSlice) {
          if constexpr (kStride == 0) {
            add_tap(tile, pixels, taps, task.stride);
          } else {
            add_taps<kWidth, kStride>(tile, pixels, taps);
          }
        }
      }
      if (task.scales != nullptr) {
        const Vector scales = wasm_v128_load(task.scales + channel);
        for_each<kTile>(tile, kTile, [&](Vector& sums, size_t, size_t) { sums = wasm_f32x4_mul(sums, scales); });
      }
      finish<1>(tile, task.width - x, target, x, channel);
    }
  }
}

template <size_t kWidth, size_t kStride>
DepthwiseKernel best_tile(size_t width) {
  // A tile costs about as much as its results and two more.
  const auto cost = [&](size_t tile) { return (width + tile - 1) / tile * (tile + 2); };
  if (width <= 4) return {depthwise_row<kWidth, kStride, 4>, 4};
  return cost(6) < cost(8) ? DepthwiseKernel{depthwise_row<kWidth, kStride, 6>, 6}
                           : DepthwiseKernel{depthwise_row<kWidth, kStride, 8>, 8};
}

}  // namespace

DepthwiseKernel depthwise_kernel_for(size_t filter_width, size_t stride, size_t dilation, size_t width) {
  if (dilation > 1 || stride > 2 || (filter_width != 3 && filter_width != 5))
    return {stride == 1 ? depthwise_row<1, 1, 8> : depthwise_row<1, 0, 8>, 8};
  if (filter_width == 3) return stride == 1 ? best_tile<3, 1>(width) : best_tile<3, 2>(width);
  return stride == 1 ? best_tile<5, 1>(width) : best_tile<5, 2>(width);
}

}  // namespace tensorlane::cpu::simd
