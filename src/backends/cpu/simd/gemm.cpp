// The GEMM microkernels. The loop over the inner dimension is not unrolled, since engines would then run out of
// registers.
#include <algorithm>
#include <cstring>
#include <functional>

#include "backends/cpu/simd/finish.h"

namespace tensorlane::cpu::simd {
namespace {

#ifdef __wasm_relaxed_simd__
constexpr bool kIsRelaxed = true;
#else
constexpr bool kIsRelaxed = false;
#endif

// x86 has 15 registers to spare. Unless one instruction multiplies and adds, each product takes one too.
constexpr size_t kLeastTallest = 4;

constexpr size_t tallest_for(WeightType type) {
  return kIsRelaxed && (type == WeightType::kFloat || type == WeightType::kBytes) ? 6 : kLeastTallest;
}

size_t tallest_allowed = SIZE_MAX;

// Weights that are used again for the next rows should still be in the second-level cache.
constexpr size_t kBlockSize = 256 << 10;

// This many are read from memory, and the processor fetches one panel ahead better than two.
constexpr size_t kStreamedSteps = 1 << 20;

// Converts integer sums to scaled floats. `trailer` is that of the first panel, and the others follow `size` apart.
template <size_t kRows, size_t kVectors>
[[gnu::always_inline]] inline void scale(Tile<kRows, kVectors>& tile, const std::byte* trailer, size_t size,
                                         const Rows& rows, size_t row) {
  const auto all = [&](auto use) __attribute__((always_inline)) { for_each<kRows>(tile, kRows, use); };
  const auto of_column = [&](size_t field, size_t v) {
    return wasm_v128_load(trailer + v / 2 * size + field + v % 2 * 16);
  };
  if (rows.has_offsets) {
    all([&](Vector& sums, size_t r, size_t) {
      sums = wasm_i32x4_add(sums, wasm_v128_load32_splat(&rows.terms[row + r].offset));
    });
  }
  if (rows.is_dynamic) {
    all([&](Vector& sums, size_t r, size_t v) {
      const Vector zero_point = wasm_v128_load32_splat(&rows.terms[row + r].zero_point);
      sums = wasm_i32x4_add(sums, wasm_i32x4_mul(zero_point, of_column(offsetof(Trailer, sums), v)));
    });
  }
  all([&](Vector& sums, size_t, size_t v) {
    sums = wasm_f32x4_mul(wasm_f32x4_convert_i32x4(sums), of_column(offsetof(Trailer, scales), v));
  });
  if (!rows.is_dynamic) return;
  all([&](Vector& sums, size_t r, size_t v) {
    sums =
        multiply_add(sums, wasm_v128_load32_splat(&rows.terms[row + r].scale), of_column(offsetof(Trailer, biases), v));
  });
}

template <WeightType kType>
[[gnu::always_inline]] inline Vector add_products(Vector x, Vector weights, Vector sums) {
  if constexpr (kType == WeightType::kFloat) return multiply_add(x, weights, sums);
  if constexpr (kType == WeightType::kBytes) return add_byte_products(weights, x, sums);
  return wasm_i32x4_add(sums, wasm_i32x4_dot_i16x8(x, weights));
}

// Adds the products of the steps whose weights lie from `right` to `end`. A tile's panels are `size` apart.
template <WeightType kType, size_t kRows, size_t kVectors>
[[gnu::always_inline]] inline void add_segment(Tile<kRows, kVectors>& tile, const std::byte* left, size_t stride,
                                               const std::byte* right, const std::byte* end, size_t size) {
  constexpr size_t kLoad = kType == WeightType::kInt8 ? 8 : 16;
  ROLLED do {
    std::array<Vector, kVectors> weights;
    UNROLLED for (size_t v = 0; v < kVectors; ++v) {
      const std::byte* at = right + v / 2 * size + v % 2 * kLoad;
      weights[v] = kType == WeightType::kInt8 ? wasm_i16x8_load8x8(at) : wasm_v128_load(at);
    }
    UNROLLED for (size_t r = 0; r < kRows; ++r) {
      const Vector x = wasm_v128_load32_splat(left + r * stride);
      UNROLLED for (size_t v = 0; v < kVectors; ++v) {
        tile[r][v] = add_products<kType>(x, weights[v], tile[r][v]);
        pin(tile[r][v]);
      }
    }
    left += 4;
    right += 2 * kLoad;
  }
  while (right != end);
}

// Computes the rows from `first` to `last`, which must make whole tiles. It writes whole panels.
template <WeightType kType, size_t kRows, size_t kPanels>
[[gnu::noinline]] void multiply_tiles(const Rows& rows, size_t first, size_t last, const Panels& panels,
                                      const Target& target) {
  constexpr size_t kVectors = 2 * kPanels;
  constexpr size_t kLoad = kType == WeightType::kInt8 ? 8 : 16;
  const size_t size = panel_size(kType, panels.steps);
  const size_t segment_size = (rows.starts == nullptr ? panels.steps : rows.segment_steps) * 2 * kLoad;
  for (size_t row = first; row < last; row += kRows) {
    const std::byte* panel = panels.data;
    for (size_t column = 0; column < panels.columns; column += kPanel * kPanels, panel += size * kPanels) {
      Tile<kRows, kVectors> tile;
      for_each<kRows>(tile, kRows, [&](Vector& sums, size_t, size_t v) {
        sums = wasm_v128_load(panel + v / 2 * size + v % 2 * 16);
      });
      const size_t stride = rows.stride;
      const std::byte* const start = rows.data + row * stride;
      const std::byte* right = panel + 32;
      const std::byte* const end = right + panels.steps * 2 * kLoad;
      const std::byte* left = start;
      ROLLED for (const size_t* segment = rows.starts;; left = start + *++segment) {
        add_segment<kType>(tile, left, stride, right, right + segment_size, size);
        right += segment_size;
        if (right == end) break;
      }
      if constexpr (kType != WeightType::kFloat) scale(tile, end, size, rows, row);
      finish<kRows, kType == WeightType::kFloat>(tile, kRows, target, row, column);
    }
  }
}

// With few rows, a tile spans several panels, since a sum is not ready for its next product until some cycles later.
template <WeightType kType, size_t kRows>
void multiply_few(const Rows& rows, const Panels& panels, const Target& target) {
  size_t done = 0;
  if constexpr (kType == WeightType::kFloat || kType == WeightType::kBytes) {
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
  if (rows.count == 2 && panels.columns * panels.steps < kStreamedSteps)
    return multiply_few<kType, 2>(rows, panels, target);
  const auto multiply_part = [&](size_t height, size_t first, size_t last) {
    if (first == last) return;
    if (height == 2) return multiply_tiles<kType, 2, 1>(rows, first, last, panels, target);
    if (height == 3) return multiply_tiles<kType, 3, 1>(rows, first, last, panels, target);
    if (height == 4) return multiply_tiles<kType, 4, 1>(rows, first, last, panels, target);
    if constexpr (tallest_for(kType) == 6) {
      if (height == 5) return multiply_tiles<kType, 5, 1>(rows, first, last, panels, target);
      multiply_tiles<kType, 6, 1>(rows, first, last, panels, target);
    }
  };
  const size_t tallest = std::min(tallest_for(kType), tallest_allowed);
  const size_t tiles = (rows.count + tallest - 1) / tallest;
  const size_t height = rows.count / tiles;
  const size_t in_taller = rows.count % tiles * (height + 1);
  multiply_part(height + 1, 0, in_taller);
  multiply_part(height, in_taller, rows.count);
}

// Gives the dot products of one column with eight rows from `first` on. The last row may repeat.
[[gnu::always_inline]] inline std::array<Vector, 2> dots(const Rows& rows, size_t first, const std::byte* column,
                                                         size_t steps) {
  const size_t length = rows.starts == nullptr ? steps : rows.segment_steps;
  const size_t whole = length / 4 * 16;
  const Vector inside = first_lanes(length % 4);
  std::array<const std::byte*, 8> eight;
  UNROLLED for (size_t r = 0; r < 8; ++r) eight[r] = rows.data + std::min(first + r, rows.count - 1) * rows.stride;
  std::array<Vector, 8> sums{};
  const auto add = [&](size_t at, Vector weights, auto keep) __attribute__((always_inline)) {
    UNROLLED for (size_t r = 0; r < 8; ++r) {
      sums[r] = multiply_add(keep(wasm_v128_load(eight[r] + at)), weights, sums[r]);
      pin(sums[r]);
    }
  };
  const auto keep_inside = [=](Vector x) { return x & inside; };
  ROLLED for (size_t segment = 0; segment * length < steps; ++segment, column += 4 * length) {
    const size_t start = segment == 0 ? 0 : rows.starts[segment];
    ROLLED for (size_t at = 0; at < whole; at += 16) add(start + at, wasm_v128_load(column + at), std::identity());
    if (length % 4 != 0) add(start + whole, keep_inside(wasm_v128_load(column + whole)), keep_inside);
  }
  const auto total = [&](size_t r) {
    transpose(sums[r], sums[r + 1], sums[r + 2], sums[r + 3]);
    return wasm_f32x4_add(wasm_f32x4_add(sums[r], sums[r + 1]), wasm_f32x4_add(sums[r + 2], sums[r + 3]));
  };
  return {total(0), total(4)};
}

void multiply_narrow(const Rows& rows, const Panels& panel, const Target& target) {
  std::array<std::array<Vector, 2>, 4> columns{};
  for (size_t row = 0; row < rows.count; row += 8) {
    ROLLED for (size_t c = 0; c < panel.columns; ++c) columns[c] =
        dots(rows, row, panel.data + kBiasSize + c * ((panel.steps + 3) / 4 * 16), panel.steps);
    Tile<8, 1> tile;
    UNROLLED for (size_t i = 0; i < 8; ++i) tile[i][0] = columns[i % 4][i / 4];
    UNROLLED for (size_t i = 0; i < 8; i += 4) transpose(tile[i][0], tile[i + 1][0], tile[i + 2][0], tile[i + 3][0]);
    for_each<8>(tile, 8,
                [&](Vector& sums, size_t, size_t) { sums = wasm_f32x4_add(sums, wasm_v128_load(panel.data)); });
    finish<1, true>(tile, rows.count - row, target, row, 0);
  }
}

void multiply_whole(const Rows& rows, const Panels& panels, const Target& target) {
  switch (panels.type) {
    case WeightType::kFloat: return multiply_as<WeightType::kFloat>(rows, panels, target);
    case WeightType::kNarrow: return multiply_narrow(rows, panels, target);
    case WeightType::kInt8: return multiply_as<WeightType::kInt8>(rows, panels, target);
    case WeightType::kInt16: return multiply_as<WeightType::kInt16>(rows, panels, target);
    case WeightType::kBytes:
      if constexpr (kIsRelaxed) multiply_as<WeightType::kBytes>(rows, panels, target);
  }
}

// A last panel that is not full goes through a buffer, so that it does not overwrite the next pixel.
[[gnu::noinline]] void multiply_partial(const Rows& rows, const Panels& panel, const Target& target) {
  constexpr size_t kRows = 2 * kRowUnit;
  constexpr size_t kStride = kPanel * sizeof(float);
  alignas(16) std::array<std::byte, kRows * kStride> buffer;
  const size_t size = panel.columns * size_of(target.format);
  for (size_t first = 0; first < rows.count; first += kRows) {
    const Rows part = rows.part(first, std::min(kRows, rows.count - first));
    Target buffered = target.at(first, 0);
    buffered.data = buffer.data();
    buffered.stride = kStride;
    multiply_whole(part, panel, buffered);
    copy_pixels(buffer.data(), kStride, part.count, size, target.at(first, 0));
  }
}

}  // namespace

void multiply(const Rows& rows, const Panels& panels, const Target& target) {
  const size_t size = panel_size(panels.type, panels.steps);
  const size_t whole = panels.columns / kPanel * kPanel;
  if (whole == panels.columns && whole / kPanel * size <= kBlockSize) return multiply_whole(rows, panels, target);
  const size_t block = rows.count <= kLeastTallest ? whole : std::max<size_t>(kBlockSize / size, 1) * kPanel;
  for (size_t column = 0; column < whole; column += block)
    multiply_whole(rows, columns_of(panels, column, std::min(block, whole - column)), target.at(0, column));
  if (panels.type == WeightType::kNarrow && panels.columns == 4) return multiply_narrow(rows, panels, target);
  if (whole < panels.columns)
    multiply_partial(rows, columns_of(panels, whole, panels.columns - whole), target.at(0, whole));
}

void keep_tiles_low() { tallest_allowed = kLeastTallest; }

// An engine's emulation of the instruction adds pairs of products in 16 bits, which one of these two overflows.
ByteProducts byte_products() {
  const auto gives = [](int8_t byte, int32_t as_read) {
    const volatile Vector row = wasm_i8x16_splat(byte);
    return wasm_i32x4_extract_lane(add_byte_products(wasm_i8x16_const_splat(-128), row, Vector{}), 0) == -512 * as_read;
  };
  if (gives(-1, -1) && gives(-128, -128)) return ByteProducts::kSigned;
  return gives(-1, 255) && gives(-128, 128) ? ByteProducts::kUnsigned : ByteProducts::kNone;
}

void sum_bytes(const Rows& rows, size_t length, int32_t factor, RowTerms* terms) {
  const size_t whole = (length - 1) / 16 * 16;
  Vector ones = wasm_i8x16_splat(1);
  pin(ones);
  const Vector last_ones = ones & wasm_i8x16_gt(wasm_u8x16_splat(length - whole),
                                                wasm_i8x16_const(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
  const std::byte* row = rows.data;
  ROLLED for (const RowTerms* const end = terms + rows.count; terms != end; ++terms, row += rows.stride) {
    Vector sums = add_byte_products(last_ones, wasm_v128_load(row + whole), Vector{});
    ROLLED for (size_t i = 0; i < whole; i += 16) sums = add_byte_products(ones, wasm_v128_load(row + i), sums);
    terms->offset = static_cast<int32_t>(wasm_u32x4_extract_lane(across(wasm_i32x4_add, sums), 0) * factor);
  }
}

void sum_panel(std::byte* panel, size_t steps, uint32_t factor, uint32_t term) {
  Vector ones = wasm_i8x16_splat(1);
  pin(ones);
  ROLLED for (const std::byte* const end = panel + 32; panel != end; panel += 16) {
    Vector sums{};
    ROLLED for (size_t k = 1; k <= steps; ++k) sums = add_byte_products(wasm_v128_load(panel + 32 * k), ones, sums);
    wasm_v128_store(panel, wasm_i32x4_add(wasm_i32x4_mul(sums, wasm_u32x4_splat(factor)), wasm_u32x4_splat(term)));
  }
}

void pack_matrix(const std::byte* from, size_t stride, bool is_transposed, const Panels& panels, std::byte* to) {
  const size_t steps = panels.steps;
  for (size_t column = 0; column < panels.columns; column += kPanel, to += panel_size(panels.type, steps)) {
    std::memset(to, 0, kBiasSize);
    std::byte* const weights = to + kBiasSize;
    if (!is_transposed) {
      ROLLED for (size_t k = 0; k < steps; ++k) std::memcpy(weights + 32 * k, from + k * stride + 4 * column, 32);
      continue;
    }
    ROLLED for (size_t half = 0; half < 2; ++half) {
      // The last column fills the lanes that have none.
      std::array<const std::byte*, 4> four;
      UNROLLED for (size_t i = 0; i < 4; ++i) four[i] =
          from + std::min(column + 4 * half + i, panels.columns - 1) * stride;
      ROLLED for (size_t k = 0; k < steps; k += 4) {
        std::array<Vector, 4> block;
        UNROLLED for (size_t i = 0; i < 4; ++i) block[i] = wasm_v128_load(four[i] + 4 * k);
        transpose(block[0], block[1], block[2], block[3]);
        UNROLLED for (size_t i = 0; i < 4; ++i) {
          if (k + i < steps) wasm_v128_store(weights + 32 * (k + i) + 16 * half, block[i]);
        }
      }
    }
  }
}

}  // namespace tensorlane::cpu::simd
