// Reads matrices of integers in blocks where they are stored.
#include <algorithm>

#include "backends/cpu/simd/digits.h"
#include "backends/cpu/simd/finish.h"
#include "backends/cpu/simd/halves.h"

namespace tensorlane::cpu::simd {
namespace {

using Four = std::array<Vector, 4>;
using Kind = Parameters::Kind;

// A chunk of an integer panel has its scales, its zero points, and then its fields step by step.
constexpr size_t kIntegerHeaderSize = 2 * kBiasSize;

template <size_t kBits>
constexpr size_t kIntegerChunkSize = kIntegerHeaderSize + 32 * Digits<kBits>::kSteps;

// Gives the parameters of four chunks of a column, from a multiple of 4 on. Those of chunks that it lacks are
// arbitrary.
[[gnu::always_inline]] inline Vector read_four(const Parameters& parameters, const StoredMatrix& matrix, size_t column,
                                               size_t chunk) {
  if (parameters.kind == Kind::kUniform) return wasm_v128_load32_splat(&parameters.uniform);
  const size_t block = chunk >> matrix.block_shift;
  const size_t index = column * parameters.stride + block;
  const std::byte* const data = parameters.data;
  Vector four;
  if (parameters.kind == Kind::kFloats) {
    four = wasm_v128_load(data + 4 * index);
  } else if (parameters.kind == Kind::kHalves) {
    four = Widener()(wasm_v128_load64_zero(data + 2 * index))[0];
  } else if (parameters.kind == Kind::kSpreadHalves) {
    const auto at = [&](size_t i) {
      return data + (index + std::min(i, parameters.stride - 1 - block)) * matrix.run_stride;
    };
    four = wasm_v128_load16_lane(at(1), wasm_v128_load16_splat(at(0)), 1);
    four = Widener()(wasm_v128_load16_lane(at(3), wasm_v128_load16_lane(at(2), four, 2), 3))[0];
  } else {
    uint32_t bits;
    std::memcpy(&bits, data + (parameters.kind == Kind::kBytes ? index : index / 2), sizeof bits);
    bits ^= matrix.flip * 0x01010101U;
    if (parameters.kind == Kind::kNibbles) {
      bits >>= index % 2 * 4;
      bits = (bits & 0xFF) | (bits & 0xFF00) << 8;
      bits = (bits | bits << 4) & 0x0F0F0F0F;
    }
    four = wasm_f32x4_convert_i32x4(wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(wasm_u32x4_splat(bits))));
  }
  if (matrix.block_shift == 0) return four;
  return matrix.block_shift == 1 ? wasm_i32x4_shuffle(four, four, 0, 0, 1, 1)
                                 : wasm_i32x4_shuffle(four, four, 0, 0, 0, 0);
}

// The same as a call, for those who need it less often.
[[gnu::noinline]] Vector fetch_four(const Parameters& parameters, const StoredMatrix& matrix, size_t column,
                                    size_t chunk) {
  return read_four(parameters, matrix, column, chunk);
}

template <size_t kBits>
constexpr size_t offset_of(size_t chunk, size_t run_stride) {
  return kBits == 4 ? chunk * run_stride : chunk / 2 * run_stride + chunk % 2 * 16;
}

// Makes four chunks unsigned, and gives their first words, then their second, and so on.
[[gnu::always_inline]] inline Four words_of(Four chunks, uint8_t flip) {
  if (flip != 0) {
    UNROLLED for (Vector& chunk : chunks) chunk ^= wasm_u8x16_splat(flip);
  }
  transpose(chunks[0], chunks[1], chunks[2], chunks[3]);
  return chunks;
}

// Each lane takes one chunk of the column, so no sum crosses lanes until the column ends.
template <size_t kBits, size_t kDigits>
void multiply_columns(const std::byte* digits, const StoredMatrix& matrix, Range columns, float* sums) {
  using D = Digits<kBits>;
  const Vector mask = D::field_mask();
  Vector radix = wasm_f32x4_splat(1 << D::kDigitBits);
  pin(radix);
  const size_t chunks = matrix.chunks();
  const size_t run_stride = matrix.run_stride;
  ROLLED for (size_t column = columns.first; column < columns.first + columns.count; ++column) {
    const std::byte* weights = matrix.data + column * matrix.stride;
    const std::byte* group = digits;
    Vector total{};
    Vector last{};
    ROLLED for (size_t chunk = 0; chunk < chunks; chunk += 4) {
      Four words;
      UNROLLED for (size_t i = 0; i < 4; ++i) words[i] = wasm_v128_load(weights + offset_of<kBits>(i, run_stride));
      words = words_of(words, matrix.flip);
      std::array<Vector, kDigits> products{};
      UNROLLED for (size_t step = 0; step < D::kSteps; ++step) {
        const Vector field = D::field_of(words[step / D::kFields], step % D::kFields, mask);
        UNROLLED for (size_t d = 0; d < kDigits; ++d) {
          products[d] = D::add_products(wasm_v128_load(group + D::step_at(d, step)), field, products[d]);
          pin(products[d]);
        }
      }
      const Vector zero_points = read_four(matrix.zero_points, matrix, column, chunk);
      Vector sum;
      UNROLLED for (size_t d = kDigits; d-- > 0;) {
        const Vector centered = multiply_subtract(zero_points, wasm_v128_load(group + D::sums_at(d)),
                                                  wasm_f32x4_convert_i32x4(products[d]));
        sum = d == kDigits - 1 ? centered : multiply_add(sum, radix, centered);
      }
      total = wasm_f32x4_add(total, last);
      last =
          wasm_f32x4_mul(wasm_f32x4_mul(sum, wasm_v128_load(group)), read_four(matrix.scales, matrix, column, chunk));
      weights += offset_of<kBits>(4, run_stride);
      group += D::sums_at(kDigits);
    }
    total = wasm_f32x4_add(total, last & first_lanes((chunks - 1) % 4 + 1));
    wasm_v128_store32_lane(sums++, across(wasm_f32x4_add, total), 0);
  }
}

// Writes one chunk of four columns. Its last steps may lie beyond the panel.
template <size_t kBits>
[[gnu::always_inline]] inline void write_floats(const Four& words, Vector scales, Vector zero_points, bool is_split,
                                                std::byte* to) {
  Vector mask = wasm_i32x4_splat((1 << kBits) - 1);
  pin(mask);
  const size_t next = is_split ? 16 * 32 : 32;
  const size_t pair = is_split ? 32 : 2 * 32;
  ROLLED for (Vector word : words) {
    UNROLLED for (size_t i = 0; i < 32 / kBits; ++i) {
      const Vector value = wasm_f32x4_convert_i32x4(wasm_u32x4_shr(word, i * kBits) & mask);
      wasm_v128_store(to + i % 2 * next, wasm_f32x4_mul(wasm_f32x4_sub(value, zero_points), scales));
      to += i % 2 * pair;
    }
  }
}

template <size_t kBits>
void pack_chunks(const StoredMatrix& matrix, Range columns, bool as_integers, std::byte* panels) {
  using D = Digits<kBits>;
  const Vector mask = D::field_mask();
  const size_t size = as_integers ? integer_panel_size(matrix) : panel_size(WeightType::kFloat, matrix.depth);
  const size_t chunks = matrix.chunks();
  ROLLED for (size_t first = 0; first < columns.count; first += 4) {
    std::array<size_t, 4> four;
    UNROLLED for (size_t i = 0; i < 4; ++i) four[i] = columns.first + std::min(first + i, columns.count - 1);
    std::byte* to = panels + first / kPanel * size + kBiasSize + first % kPanel * 4;
    std::array<Four, 2> parameters;
    ROLLED for (size_t chunk = 0; chunk < chunks; ++chunk) {
      ROLLED for (size_t kind = 0; chunk % 4 == 0 && kind < 2; ++kind) {
        Four& read = parameters[kind];
        ROLLED for (size_t i = 0; i < 4; ++i) read[i] =
            fetch_four(kind == 0 ? matrix.scales : matrix.zero_points, matrix, four[i], chunk);
        transpose(read[0], read[1], read[2], read[3]);
      }
      const std::byte* const from = matrix.data + offset_of<kBits>(chunk, matrix.run_stride);
      Four words;
      UNROLLED for (size_t i = 0; i < 4; ++i) words[i] = wasm_v128_load(from + four[i] * matrix.stride);
      words = words_of(words, matrix.flip);
      if (!as_integers) {
        write_floats<kBits>(words, parameters[0][chunk % 4], parameters[1][chunk % 4], matrix.is_split, to);
        to += 32 * D::kValues;
        continue;
      }
      wasm_v128_store(to, parameters[0][chunk % 4]);
      wasm_v128_store(to + kBiasSize, parameters[1][chunk % 4]);
      UNROLLED for (size_t step = 0; step < D::kSteps; ++step) wasm_v128_store(
          to + kIntegerHeaderSize + 32 * step, D::field_of(words[step / D::kFields], step % D::kFields, mask));
      to += kIntegerChunkSize<kBits>;
    }
  }
}

// Adds the products of four rows and one panel to `sums`, which are in memory since the integers fill the registers.
template <size_t kBits>
[[gnu::noinline]] void add_tile(const std::byte* group, const std::byte* panel, size_t chunks, float* sums) {
  using D = Digits<kBits>;
  ROLLED for (; chunks > 0; --chunks, group += D::sums_at(1), panel += kIntegerChunkSize<kBits>) {
    Tile<4, 2> tile{};
    ROLLED for (size_t step = 0; step < D::kSteps; ++step) {
      const std::byte* const fields = panel + kIntegerHeaderSize + 32 * step;
      const std::array weights{wasm_v128_load(fields), wasm_v128_load(fields + 16)};
      for_each<4>(tile, 4, [&](Vector& products, size_t r, size_t v) {
        products = D::add_products(wasm_v128_load32_splat(group + D::step_at(0, step) + 4 * r), weights[v], products);
        pin(products);
      });
    }
    const std::array scales{wasm_v128_load(panel), wasm_v128_load(panel + 16)};
    const std::array zero_points{wasm_v128_load(panel + kBiasSize), wasm_v128_load(panel + kBiasSize + 16)};
    UNROLLED for (size_t r = 0; r < 4; ++r) {
      const Vector row_sum = wasm_v128_load32_splat(group + D::sums_at(0) + 4 * r);
      const Vector row_scale = wasm_v128_load32_splat(group + 4 * r);
      UNROLLED for (size_t v = 0; v < 2; ++v) {
        const Vector centered = multiply_subtract(zero_points[v], row_sum, wasm_f32x4_convert_i32x4(tile[r][v]));
        float* const at = sums + kPanel * r + 4 * v;
        wasm_v128_store(at, multiply_add(wasm_f32x4_mul(centered, row_scale), scales[v], wasm_v128_load(at)));
      }
    }
  }
}

}  // namespace

void multiply_digits(const std::byte* digits, const StoredMatrix& matrix, Range columns, float* sums) {
  const auto of = [&]<size_t kBits>(Digits<kBits>) {
    return matrix.rounds_rows ? multiply_columns<kBits, 1> : multiply_columns<kBits, Digits<kBits>::kAllDigits>;
  };
  (matrix.bits == 4 ? of(Digits<4>()) : of(Digits<8>()))(digits, matrix, columns, sums);
}

void pack_stored_blocks(const StoredMatrix& matrix, Range columns, std::byte* panels) {
  (matrix.bits == 4 ? pack_chunks<4> : pack_chunks<8>)(matrix, columns, false, panels);
}

size_t integer_panel_size(const StoredMatrix& matrix) {
  return kBiasSize + matrix.chunks() * (matrix.bits == 4 ? kIntegerChunkSize<4> : kIntegerChunkSize<8>);
}

void pack_integer_panels(const StoredMatrix& matrix, Range columns, std::byte* panels) {
  (matrix.bits == 4 ? pack_chunks<4> : pack_chunks<8>)(matrix, columns, true, panels);
}

void multiply_rounded(const std::byte* digits, size_t rows, const StoredMatrix& matrix, const std::byte* panels,
                      size_t columns, const Target& target) {
  const size_t chunks = matrix.chunks();
  const size_t size = integer_panel_size(matrix);
  ROLLED for (size_t row = 0; row < rows; row += 4, digits += chunks * digit_group_size(matrix)) {
    const size_t count = std::min<size_t>(4, rows - row);
    const std::byte* panel = panels;
    ROLLED for (size_t column = 0; column < columns; column += kPanel, panel += size) {
      Tile<4, 2> tile;
      for_each<4>(tile, 4, [&](Vector& sums, size_t, size_t v) { sums = wasm_v128_load(panel + 16 * v); });
      auto* const sums = reinterpret_cast<float*>(tile.data());
      (matrix.bits == 4 ? add_tile<4> : add_tile<8>)(digits, panel + kBiasSize, chunks, sums);
      if (column + kPanel <= columns) {
        finish<1, true>(tile, count, target, row, column);
        continue;
      }
      ROLLED for (size_t r = 0; r < count; ++r)
          store_sums(sums + kPanel * r, 1, columns - column, target.at(row + r, column));
    }
  }
}

}  // namespace tensorlane::cpu::simd
