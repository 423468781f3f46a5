// Products of a few rows with a matrix that is read where it lies, since packing it would take longer.
#pragma once

#include <cstddef>

namespace tensorlane::cpu::simd {

// Contiguous runs of float32, `stride` bytes apart. Each is read up to Bytes::kSlack past its end.
struct Lines {
  const std::byte* data;
  size_t stride;
  size_t count;
  size_t length;
};

// Both give a row of results for each of `rows`, `pitch` floats apart. A result does not depend on the other rows.
// This one gives a row's dot product with each line of the matrix.
void dot_lines(const Lines& rows, const Lines& matrix, float* to, size_t pitch);
// This one gives the sum of the matrix's lines, each times one element of the row.
void mix_lines(const Lines& rows, const Lines& matrix, float* to, size_t pitch);

// Brings memory into the cache. Wasm has no prefetch, but a loop of nothing but loads has many under way at once.
void fetch(const std::byte* data, size_t size);

// Converts lines of float16. `to` has room for them with their length rounded up to a multiple of 8.
Lines widen_lines(const Lines& halves, std::byte* to);

// Gives the least length after which each line has nothing but minus infinity. It is at least 1.
size_t visible_length(const Lines& mask);

}  // namespace tensorlane::cpu::simd
