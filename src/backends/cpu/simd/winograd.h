// The transforms of Winograd's F(4x4, 3x3), which computes 16 results of a 3x3 filter from 36 products.
#pragma once

#include "backends/cpu/simd/tiles.h"

namespace tensorlane::cpu::simd {

inline constexpr size_t kWinogradResults = 4;
inline constexpr size_t kWinogradSide = 6;
inline constexpr size_t kWinogradPoints = kWinogradSide * kWinogradSide;

// In each of these, a point's matrix lies `stride` floats after the one before it.

// Transforms the pixels under one tile into a row of each point's matrix.
void transform_inputs(const std::array<const float*, kWinogradPoints>& pixels, size_t channels, float* to,
                      size_t stride);

// Transforms a panel of a 3x3 filter into a panel for each point, whose initial sums are 0.
void transform_filter(const float* panel, size_t channels, float* to, size_t stride);

// The part of a tile that lies within the output.
struct WinogradTile {
  size_t height;
  size_t width;
  // The pixels in a row of the output.
  size_t pitch;
};

// Transforms a row of each point's sums into a tile of results, and adds the initial sums of the filter's panels.
// Returns whether all the results are finite.
bool transform_sums(const float* sums, size_t stride, const Panels& filter, const WinogradTile& tile,
                    const Target& target);

}  // namespace tensorlane::cpu::simd
