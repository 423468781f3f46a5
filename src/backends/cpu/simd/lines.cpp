#include "backends/cpu/simd/lines.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "backends/cpu/simd/halves.h"

namespace tensorlane::cpu::simd {
namespace {

constexpr size_t kTallest = 3;

// A tile has up to eight sums, which leaves x86 enough registers for their operands.
constexpr size_t width_for(size_t rows) { return rows <= 2 ? 4 : 2; }

template <size_t kRows>
using Sums = std::array<std::array<Vector, width_for(kRows)>, kRows>;

// Adds the product of `left(r)` and `right(v)` to each sum.
template <size_t kRows, class Left, class Right>
[[gnu::always_inline]] inline void add_step(Sums<kRows>& sums, Left left, Right right) {
  std::array<Vector, width_for(kRows)> factors;
  UNROLLED for (size_t v = 0; v < factors.size(); ++v) factors[v] = right(v);
  UNROLLED for (size_t r = 0; r < kRows; ++r) {
    const Vector x = left(r);
    UNROLLED for (size_t v = 0; v < factors.size(); ++v) {
      sums[r][v] = multiply_add(x, factors[v], sums[r][v]);
      pin(sums[r][v]);
    }
  }
}

// Gives the sums of the even and the odd neighbours.
[[gnu::always_inline]] inline Vector add_pairs(Vector a, Vector b) {
  return wasm_f32x4_add(wasm_i32x4_shuffle(a, b, 0, 2, 4, 6), wasm_i32x4_shuffle(a, b, 1, 3, 5, 7));
}

template <size_t kRows>
void dot_tiles(const std::byte* rows, size_t stride, const Lines& shared, float* to, size_t pitch) {
  constexpr size_t kLines = width_for(kRows);
  const Lines matrix = shared;
  const size_t whole = matrix.length / 4 * 16;
  ROLLED for (size_t first = 0; first < matrix.count; first += kLines) {
    // The last line may repeat.
    std::array<const std::byte*, kLines> lines;
    UNROLLED for (size_t v = 0; v < kLines; ++v) lines[v] =
        matrix.data + std::min(first + v, matrix.count - 1) * matrix.stride;
    Sums<kRows> sums{};
    const auto add = [&](size_t at, Vector kept) __attribute__((always_inline)) {
      add_step<kRows>(
          sums, [&](size_t r) { return wasm_v128_load(rows + r * stride + at) & kept; },
          [&](size_t v) { return wasm_v128_load(lines[v] + at) & kept; });
    };
    ROLLED for (size_t at = 0; at != whole; at += 16) add(at, wasm_i32x4_const_splat(-1));
    if (matrix.length % 4 != 0) add(whole, first_lanes(matrix.length % 4));
    UNROLLED for (size_t r = 0; r < kRows; ++r) {
      const Vector dots =
          add_pairs(add_pairs(sums[r][0], sums[r][1]), add_pairs(sums[r][kLines - 2], sums[r][kLines - 1]));
      store_first(to + r * pitch + first, dots, std::min(kLines, matrix.count - first));
    }
  }
}

template <size_t kRows>
void mix_tiles(const std::byte* rows, size_t stride, const Lines& shared, float* to, size_t pitch) {
  constexpr size_t kVectors = width_for(kRows);
  const Lines matrix = shared;
  ROLLED for (size_t first = 0; first < matrix.length; first += 4 * kVectors) {
    Sums<kRows> sums{};
    const std::byte* line = matrix.data + 4 * first;
    ROLLED for (const std::byte* at = rows, * const end = rows + 4 * matrix.count; at != end;
                at += 4, line += matrix.stride) {
      add_step<kRows>(
          sums, [&](size_t r) { return wasm_v128_load32_splat(at + r * stride); },
          [&](size_t v) { return wasm_v128_load(line + 16 * v); });
    }
    UNROLLED for (size_t v = 0; v < kVectors; ++v) {
      const size_t column = first + 4 * v;
      if (column >= matrix.length) break;
      UNROLLED for (size_t r = 0; r < kRows; ++r)
          store_first(to + r * pitch + column, sums[r][v], matrix.length - column);
    }
  }
}

using Tiles = std::array<void (*)(const std::byte*, size_t, const Lines&, float*, size_t), kTallest>;

[[gnu::noinline]] void multiply_by(const Tiles& tiles, const Lines& rows, const Lines& matrix, float* to,
                                   size_t pitch) {
  for (size_t row = 0, height = 0; row < rows.count; row += height) {
    const size_t left = rows.count - row;
    height = left <= kTallest ? left : 2;
    tiles[height - 1](rows.data + row * rows.stride, rows.stride, matrix, to + row * pitch, pitch);
  }
}

}  // namespace

void dot_lines(const Lines& rows, const Lines& matrix, float* to, size_t pitch) {
  static constexpr Tiles kTiles{dot_tiles<1>, dot_tiles<2>, dot_tiles<3>};
  multiply_by(kTiles, rows, matrix, to, pitch);
}

void mix_lines(const Lines& rows, const Lines& matrix, float* to, size_t pitch) {
  static constexpr Tiles kTiles{mix_tiles<1>, mix_tiles<2>, mix_tiles<3>};
  multiply_by(kTiles, rows, matrix, to, pitch);
}

void fetch(const std::byte* data, size_t size) {
  const auto* bytes = reinterpret_cast<const volatile uint8_t*>(data);
  for (size_t at = 0; at < size; at += 64) static_cast<void>(bytes[at]);
}

Lines widen_lines(const Lines& halves, std::byte* to) {
  const Lines floats{to, (halves.length + 7) / 8 * 32, halves.count, halves.length};
  const Widener widen;
  for (size_t line = 0; line < floats.count; ++line) {
    const std::byte* from = halves.data + line * halves.stride;
    ROLLED for (const std::byte* const end = to + floats.stride; to != end; from += 16, to += 32) {
      const auto [low, high] = widen(wasm_v128_load(from));
      wasm_v128_store(to, low);
      wasm_v128_store(to + 16, high);
    }
  }
  return floats;
}

size_t visible_length(const Lines& mask) {
  const auto hides = [](Vector terms) {
    return wasm_i32x4_all_true(wasm_f32x4_eq(terms, wasm_f32x4_splat(-INFINITY)));
  };
  size_t length = 1;
  // In a causal mask the last line sees the most, so little of the others is read.
  for (size_t line = mask.count; line-- > 0;) {
    const auto* terms = reinterpret_cast<const float*>(mask.data + line * mask.stride);
    size_t end = mask.length;
    while (end >= length + 4 && hides(wasm_v128_load(terms + end - 4))) end -= 4;
    while (end > length && terms[end - 1] == -INFINITY) --end;
    length = end;
  }
  return length;
}

}  // namespace tensorlane::cpu::simd
