// Gives the scales and the zero points of stored blocks as float32, for a batch of columns at a time.
#pragma once

#include "backends/cpu/simd/stored.h"
#include "backends/cpu/simd/vector.h"

namespace tensorlane::cpu::simd {

inline constexpr size_t kParameterBatch = 32;

// The numbers of a batch, which are `stride` apart from column to column. They may not be aligned.
struct Floats {
  const float* data;
  size_t stride;
};

// Gives the scales and then the zero points. Those that are not stored as float32 are converted into `scratch`.
std::array<Floats, 2> read_parameters(const StoredMatrix& matrix, Range columns, std::byte* scratch);

// The compiler would convert integers that it knows to be positive as unsigned, which takes x86 seven instructions.
[[gnu::always_inline]] inline Vector floats_of(Vector integers) {
  pin(integers);
  return wasm_f32x4_convert_i32x4(integers);
}

// Gives the numbers of four chunks of a column, from a multiple of 4 on. Those of chunks that it lacks are arbitrary.
[[gnu::always_inline]] inline Vector of_four_chunks(const float* column, size_t chunk, size_t block_shift) {
  if (block_shift == 0) return wasm_v128_load(column + chunk);
  if (block_shift > 1) return wasm_v128_load32_splat(column + (chunk >> block_shift));
  const Vector two = wasm_v128_load64_zero(column + chunk / 2);
  return wasm_i32x4_shuffle(two, two, 0, 0, 1, 1);
}

}  // namespace tensorlane::cpu::simd
