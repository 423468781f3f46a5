// The loops of a resize.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tensorlane::cpu::simd {

// A result is input[low] + weight * (input[high] - input[low]).
struct Tap {
  uint32_t low;
  uint32_t high;
  float weight;
};

// Copies each tap's low pixel, of `size` bytes.
void pick_pixels(const std::byte* row, std::span<const Tap> taps, size_t size, std::byte* to);

// Computes each tap's pixel. Up to 12 bytes after them may be overwritten.
void stretch_row(const float* row, std::span<const Tap> taps, size_t channels, float* to);

void mix_rows(const float* low, const float* high, float weight, size_t length, float* to);

}  // namespace tensorlane::cpu::simd
