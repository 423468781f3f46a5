#include "backends/cpu/simd/digits.h"

#include <algorithm>
#include <bit>

namespace tensorlane::cpu::simd {
namespace {

// Between these, no scale or scaled sum leaves float32's normal numbers.
constexpr float kLeastPeak = 0x1p-100F;
constexpr float kMostPeak = 0x1p100F;

// What one lane of a group is made of.
struct Lane {
  // Finds the scale of the block that has `first`, unless it was the last one. Returns false if it has none.
  bool take_block(const StoredMatrix& matrix, size_t first, size_t size) {
    if (block == first / size) return true;
    block = first / size;
    const Bounds range = range_of(row + block * size, std::min(size, matrix.depth - block * size));
    const float peak = std::max(-range.min, range.max);
    // Dividing by a power of two loses nothing.
    const float power = std::bit_cast<float>(std::bit_cast<uint32_t>(peak) & 0x7F800000);
    scale = matrix.rounds_rows ? peak / 127 : power * 0x1p-21F;
    inverse = peak == 0 ? 0 : matrix.rounds_rows ? 127 / peak : 1 / scale;
    return peak == 0 || (peak >= kLeastPeak && peak <= kMostPeak);
  }

  const float* row = nullptr;
  size_t block = SIZE_MAX;
  float scale = 0;
  float inverse = 0;
};

// Splits a chunk's integers into digits, in the order in which the weights' fields meet them.
template <size_t kBits>
[[gnu::always_inline]] inline void split(Vector* integers, const StoredMatrix& matrix, std::byte* group) {
  using D = Digits<kBits>;
  constexpr size_t kSpare = 32 - D::kDigitBits;
  const size_t count = matrix.rounds_rows ? 1 : D::kAllDigits;
  ROLLED for (size_t digit = 0; digit < count; ++digit) {
    Vector sums{};
    ROLLED for (size_t step = 0; step < D::kSteps; ++step) {
      Vector word{};
      UNROLLED for (size_t slot = 0; slot < 32 / D::kWidth; ++slot) {
        const size_t stored = step / D::kFields * (32 / kBits) + slot * D::kFields + step % D::kFields;
        Vector& integer = integers[kBits == 4 && matrix.is_split ? stored / 2 + stored % 2 * 16 : stored];
        const Vector low = wasm_i32x4_shr(wasm_i32x4_shl(integer, kSpare), kSpare);
        integer = wasm_i32x4_shr(wasm_i32x4_sub(integer, low), D::kDigitBits);
        sums = wasm_i32x4_add(sums, low);
        word = wasm_u32x4_shr(word, D::kWidth) | wasm_i32x4_shl(low, 32 - D::kWidth);
      }
      wasm_v128_store(group + D::step_at(digit, step), word);
    }
    wasm_v128_store(group + D::sums_at(digit), wasm_f32x4_convert_i32x4(sums));
  }
}

template <size_t kBits>
bool write_groups(const Rows& rows, bool across, const StoredMatrix& matrix, std::byte* group) {
  constexpr size_t kValues = Digits<kBits>::kValues;
  const size_t depth = matrix.depth;
  const size_t chunk = matrix.chunk;
  const size_t block = matrix.rounds_rows ? chunk << matrix.block_shift : chunk;
  // Adding this rounds a number of up to 22 bits, with ties to even, and leaves it in the low bits as an integer.
  Vector rounder = wasm_f32x4_splat(0x1.8p23F);
  pin(rounder);
  std::array<Lane, 4> lanes;
  ROLLED for (size_t i = 0; i < 4; ++i) lanes[i].row =
      reinterpret_cast<const float*>(rows.data + std::min(i, rows.count - 1) * rows.stride);
  std::array<Vector, kValues> integers;
  ROLLED for (size_t start = 0; start < depth; start += across ? chunk : 4 * chunk, group += digit_group_size(matrix)) {
    ROLLED for (size_t i = 0; i < 4; ++i) {
      Lane& lane = lanes[i];
      const size_t first = across ? start : start + i * chunk;
      if (first < depth && !lane.take_block(matrix, first, block)) return false;
      reinterpret_cast<float*>(group)[i] = lane.scale;
      const size_t end = std::min(first + chunk, depth);
      const Vector inverse = wasm_f32x4_splat(lane.inverse);
      ROLLED for (size_t k = 0; k < kValues; k += 4) {
        const size_t at = std::min(first + k, end);
        Vector x = wasm_v128_load(lane.row + at);
        if (at + 4 > end) x &= first_lanes(end - at);
        integers[k + i] = wasm_i32x4_sub(wasm_f32x4_add(wasm_f32x4_mul(x, inverse), rounder), rounder);
      }
    }
    ROLLED for (size_t k = 0; k < kValues; k += 4)
        transpose(integers[k], integers[k + 1], integers[k + 2], integers[k + 3]);
    split<kBits>(integers.data(), matrix, group);
  }
  return true;
}

}  // namespace

size_t digit_group_size(const StoredMatrix& matrix) {
  const auto size = [&]<class D>(D) { return D::sums_at(matrix.rounds_rows ? 1 : D::kAllDigits); };
  return matrix.bits == 4 ? size(Digits<4>()) : size(Digits<8>());
}

bool write_digits(const Rows& rows, bool across, const StoredMatrix& matrix, std::byte* digits) {
  return (matrix.bits == 4 ? write_groups<4> : write_groups<8>)(rows, across, matrix, digits);
}

}  // namespace tensorlane::cpu::simd
