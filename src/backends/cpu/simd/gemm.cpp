// The GEMM microkernels. The loop over the inner dimension is not unrolled, since engines would then run out of
// registers.
#include <algorithm>
#include <cstring>

#include "backends/cpu/simd/finish.h"

namespace tensorlane::cpu::simd {
namespace {

// Without a fused multiply-add, each product takes a register too.
#ifdef __wasm_relaxed_simd__
constexpr size_t kMaxRows = 5;
#else
constexpr size_t kMaxRows = 4;
#endif

// Weights that are used again for the next rows should still be in the second-level cache.
constexpr size_t kBlockSize = 128 << 10;

// Converts integer sums to scaled floats. `trailer` has the panel's scales and offsets.
template <size_t kRows>
[[gnu::always_inline]] inline void scale(Tile<kRows, 2>& tile, const std::byte* trailer, const float* row_scales) {
  for_each<kRows>(tile, kRows, [&](Vector& sums, size_t, size_t v) {
    sums = wasm_f32x4_mul(wasm_f32x4_convert_i32x4(sums), wasm_v128_load(trailer + 16 * v));
  });
  if (row_scales == nullptr) return;
  for_each<kRows>(tile, kRows, [&](Vector& sums, size_t r, size_t v) {
    sums = multiply_add(sums, wasm_v128_load32_splat(row_scales + r), wasm_v128_load(trailer + 32 + 16 * v));
  });
}

// Computes the rows from `first` to `last`, which must make whole tiles. It writes whole panels.
template <WeightType kType, size_t kRows, size_t kPanels>
[[gnu::noinline]] void multiply_tiles(const Rows& rows, size_t first, size_t last, const Panels& panels,
                                      const Target& target) {
  constexpr size_t kVectors = 2 * kPanels;
  constexpr size_t kLoad = kType == WeightType::kInt8 ? 8 : 16;
  const size_t size = panel_size(kType, panels.steps);
  for (size_t row = first; row < last; row += kRows) {
    const std::byte* panel = panels.data;
    for (size_t column = 0; column < panels.columns; column += kPanel * kPanels, panel += size * kPanels) {
      Tile<kRows, kVectors> tile;
      for_each<kRows>(tile, kRows, [&](Vector& sums, size_t, size_t v) {
        sums = wasm_v128_load(panel + v / 2 * size + v % 2 * 16);
      });
      const size_t stride = rows.stride;
      const std::byte* left = rows.data + row * stride;
      const std::byte* right = panel + 32;
      const std::byte* const end = right + panels.steps * 2 * kLoad;
      ROLLED do {
        std::array<Vector, kVectors> weights;
        UNROLLED for (size_t v = 0; v < kVectors; ++v) {
          const std::byte* at = right + v / 2 * size + v % 2 * kLoad;
          weights[v] = kType == WeightType::kInt8 ? wasm_i16x8_load8x8(at) : wasm_v128_load(at);
        }
        UNROLLED for (size_t r = 0; r < kRows; ++r) {
          const Vector x = wasm_v128_load32_splat(left + r * stride);
          UNROLLED for (size_t v = 0; v < kVectors; ++v) {
            Vector& sums = tile[r][v];
            sums = kType == WeightType::kFloat ? multiply_add(x, weights[v], sums)
                                               : wasm_i32x4_add(sums, wasm_i32x4_dot_i16x8(x, weights[v]));
            pin(sums);
          }
        }
        left += 4;
        right += 2 * kLoad;
      }
      while (right != end);
      if constexpr (kType != WeightType::kFloat) scale(tile, end, rows.scales == nullptr ? nullptr : rows.scales + row);
      finish<kRows>(tile, kRows, target, row, column);
    }
  }
}

// With few rows, a tile spans several panels, since a float sum is not ready for its next product until some cycles
// later.
template <WeightType kType, size_t kRows>
void multiply_few(const Rows& rows, const Panels& panels, const Target& target) {
  size_t done = 0;
  if constexpr (kType == WeightType::kFloat) {
    constexpr size_t kPanels = 4 / kRows;
    done = panels.columns / (kPanel * kPanels) * (kPanel * kPanels);
    multiply_tiles<kType, kRows, kPanels>(rows, 0, kRows, {panels.data, kType, panels.steps, done}, target);
  }
  multiply_tiles<kType, kRows, 1>(rows, 0, kRows, columns_of(panels, done, panels.columns - done), target.at(0, done));
}

// The rows are shared out evenly, so that no tile is left with only one or two.
template <WeightType kType>
void multiply_as(const Rows& rows, const Panels& panels, const Target& target) {
  if (rows.count == 1) return multiply_few<kType, 1>(rows, panels, target);
  if (rows.count == 2) return multiply_few<kType, 2>(rows, panels, target);
  const auto multiply_part = [&](size_t height, size_t first, size_t last) {
    if (first == last) return;
    if (height == 2) return multiply_tiles<kType, 2, 1>(rows, first, last, panels, target);
    if (height == 3) return multiply_tiles<kType, 3, 1>(rows, first, last, panels, target);
    if (height == 4) return multiply_tiles<kType, 4, 1>(rows, first, last, panels, target);
    multiply_tiles<kType, kMaxRows, 1>(rows, first, last, panels, target);
  };
  const size_t tiles = (rows.count + kMaxRows - 1) / kMaxRows;
  const size_t height = rows.count / tiles;
  const size_t in_taller = rows.count % tiles * (height + 1);
  multiply_part(height + 1, 0, in_taller);
  multiply_part(height, in_taller, rows.count);
}

// Gives the dot products of one column with four rows. The last row may repeat.
[[gnu::always_inline]] inline Vector dots(const std::array<const std::byte*, 4>& rows, const std::byte* column,
                                          size_t steps) {
  std::array<Vector, 4> sums{};
  const size_t last = (steps - 1) / 4 * 16;
  ROLLED for (size_t at = 0; at < last; at += 16) {
    UNROLLED for (size_t r = 0; r < 4; ++r) sums[r] =
        multiply_add(wasm_v128_load(rows[r] + at), wasm_v128_load(column + at), sums[r]);
  }
  const Vector inside = first_lanes(steps - last / 4);
  UNROLLED for (size_t r = 0; r < 4; ++r) sums[r] =
      multiply_add(wasm_v128_load(rows[r] + last) & inside, wasm_v128_load(column + last), sums[r]);
  const auto add_pairs = [](Vector a, Vector b) {
    return wasm_f32x4_add(wasm_i32x4_shuffle(a, b, 0, 2, 4, 6), wasm_i32x4_shuffle(a, b, 1, 3, 5, 7));
  };
  return add_pairs(add_pairs(sums[0], sums[1]), add_pairs(sums[2], sums[3]));
}

void multiply_narrow(const Rows& rows, const Panels& panel, const Target& target) {
  for (size_t row = 0; row < rows.count; row += 4) {
    std::array<const std::byte*, 4> four;
    UNROLLED for (size_t r = 0; r < 4; ++r) four[r] = rows.data + std::min(row + r, rows.count - 1) * rows.stride;
    const Vector a = dots(four, panel.data + 32, panel.steps);
    const Vector b = panel.columns == 1 ? a : dots(four, panel.data + 32 + (panel.steps + 3) / 4 * 16, panel.steps);
    Tile<4, 1> tile{{{wasm_i32x4_shuffle(a, b, 0, 4, 1, 5)},
                     {wasm_i32x4_shuffle(a, b, 1, 5, 1, 5)},
                     {wasm_i32x4_shuffle(a, b, 2, 6, 3, 7)},
                     {wasm_i32x4_shuffle(a, b, 3, 7, 3, 7)}}};
    for_each<4>(tile, 4,
                [&](Vector& sums, size_t, size_t) { sums = wasm_f32x4_add(sums, wasm_v128_load(panel.data)); });
    finish<1>(tile, rows.count - row, target, row, 0);
  }
}

void multiply_whole(const Rows& rows, const Panels& panels, const Target& target) {
  switch (panels.type) {
    case WeightType::kFloat: return multiply_as<WeightType::kFloat>(rows, panels, target);
    case WeightType::kNarrow: return multiply_narrow(rows, panels, target);
    case WeightType::kInt8: return multiply_as<WeightType::kInt8>(rows, panels, target);
    case WeightType::kInt16: return multiply_as<WeightType::kInt16>(rows, panels, target);
  }
}

// A last panel that is not full goes through a buffer, so that it does not overwrite the next pixel.
[[gnu::noinline]] void multiply_partial(const Rows& rows, const Panels& panel, const Target& target) {
  constexpr size_t kRows = 20;
  constexpr size_t kStride = kPanel * sizeof(float);
  alignas(16) std::array<std::byte, kRows * kStride> buffer;
  const size_t size = panel.columns * size_of(target.format);
  for (size_t first = 0; first < rows.count; first += kRows) {
    const Rows part{rows.data + first * rows.stride, rows.stride, std::min(kRows, rows.count - first),
                    rows.scales == nullptr ? nullptr : rows.scales + first};
    Target buffered = target.at(first, 0);
    buffered.data = buffer.data();
    buffered.stride = kStride;
    multiply_whole(part, panel, buffered);
    for (size_t row = 0; row < part.count; ++row) {
      std::byte* to = target.data + (first + row) * target.stride;
      UNROLLED for (size_t piece = 16; piece > 0; piece /= 2) {
        const size_t at = size & ~(2 * piece - 1);
        if ((size & piece) != 0) std::memcpy(to + at, &buffer[row * kStride + at], piece);
      }
    }
  }
}

}  // namespace

void multiply(const Rows& rows, const Panels& panels, const Target& target) {
  const size_t size = panel_size(panels.type, panels.steps);
  const size_t whole = panels.columns / kPanel * kPanel;
  if (whole == panels.columns && whole / kPanel * size <= kBlockSize) return multiply_whole(rows, panels, target);
  const size_t block = rows.count <= kMaxRows ? whole : std::max<size_t>(kBlockSize / size, 1) * kPanel;
  for (size_t column = 0; column < whole; column += block)
    multiply_whole(rows, columns_of(panels, column, std::min(block, whole - column)), target.at(0, column));
  if (whole < panels.columns)
    multiply_partial(rows, columns_of(panels, whole, panels.columns - whole), target.at(0, whole));
}

bool has_byte_products() {
#ifdef __wasm_relaxed_simd__
  // Native int8 dot products read -1 as signed or as unsigned. The engine's emulation of them saturates instead.
  const volatile Vector all_bits = wasm_i8x16_const_splat(-1);
  const int32_t sum = wasm_i32x4_extract_lane(
      wasm_i32x4_relaxed_dot_i8x16_i7x16_add(wasm_i8x16_const_splat(-128), all_bits, wasm_i32x4_const_splat(0)), 0);
  return sum == 4 * 128 || sum == 4 * -128 * 255;
#else
  return false;
#endif
}

}  // namespace tensorlane::cpu::simd
