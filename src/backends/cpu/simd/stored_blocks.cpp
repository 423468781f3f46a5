// Reads matrices of integers in blocks where they are stored.
#include <algorithm>

#include "backends/cpu/simd/digits.h"
#include "backends/cpu/simd/finish.h"
#include "backends/cpu/simd/parameters.h"

namespace tensorlane::cpu::simd {
namespace {

using Four = std::array<Vector, 4>;

// A chunk of an integer panel has its scales, its zero points, and then its fields step by step.
constexpr size_t kIntegerHeaderSize = 2 * kBiasSize;

template <size_t kBits>
constexpr size_t kIntegerChunkSize = kIntegerHeaderSize + 32 * Digits<kBits>::kSteps;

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
void multiply_columns(const std::byte* digits, const StoredMatrix& matrix, Range columns,
                      std::array<Floats, 2> parameters, float* sums) {
  using D = Digits<kBits>;
  const Vector mask = D::field_mask();
  Vector radix = wasm_f32x4_splat(1 << D::kDigitBits);
  const size_t chunks = matrix.chunks;
  Vector last_lanes = first_lanes((chunks - 1) % 4 + 1);
  pin(radix);
  pin(last_lanes);
  const size_t run_stride = matrix.run_stride;
  const size_t block_shift = matrix.block_shift;
  const uint8_t flip = matrix.flip;
  auto [scales, zero_points] = parameters;
  ROLLED for (size_t column = columns.first; column < columns.first + columns.count; ++column) {
    const std::byte* weights = matrix.data + column * matrix.stride;
    const std::byte* group = digits;
    Vector total{};
    Vector last{};
    ROLLED for (size_t chunk = 0; chunk < chunks; chunk += 4) {
      Four words;
      UNROLLED for (size_t i = 0; i < 4; ++i) words[i] = wasm_v128_load(weights + offset_of<kBits>(i, run_stride));
      words = words_of(words, flip);
      std::array<Vector, kDigits> products{};
      UNROLLED for (size_t step = 0; step < D::kSteps; ++step) {
        const Vector field = D::field_of(words[step / D::kFields], step % D::kFields, mask);
        UNROLLED for (size_t d = 0; d < kDigits; ++d) {
          products[d] = D::add_products(wasm_v128_load(group + D::step_at(d, step)), field, products[d]);
          pin(products[d]);
        }
      }
      const Vector zero_point = of_four_chunks(zero_points.data, chunk, block_shift);
      const Vector scale = of_four_chunks(scales.data, chunk, block_shift);
      Vector sum;
      UNROLLED for (size_t i = 1; i <= kDigits; ++i) {
        const Vector centered = multiply_subtract(zero_point, wasm_v128_load(group + D::sums_at(kDigits - i)),
                                                  wasm_f32x4_convert_i32x4(products[kDigits - i]));
        sum = i == 1 ? centered : multiply_add(sum, radix, centered);
      }
      total = wasm_f32x4_add(total, last);
      last = wasm_f32x4_mul(wasm_f32x4_mul(sum, wasm_v128_load(group)), scale);
      weights += offset_of<kBits>(4, run_stride);
      group += D::sums_at(kDigits);
    }
    wasm_v128_store32_lane(sums++, across(wasm_f32x4_add, wasm_f32x4_add(total, last & last_lanes)), 0);
    scales.data += scales.stride;
    zero_points.data += zero_points.stride;
  }
}

// Writes one chunk of four columns. Its last steps may lie in the next chunk, or beyond the panel.
template <size_t kBits>
[[gnu::always_inline]] inline void write_floats(Four words, Vector scales, Vector zero_points, bool is_split,
                                                std::byte* to) {
  Vector mask = wasm_i32x4_splat((1 << kBits) - 1);
  pin(mask);
  const size_t next = is_split ? 16 * 32 : 32;
  const size_t pair = is_split ? 32 : 2 * 32;
  ROLLED for (size_t w = 0; w < 4; ++w, words = {words[1], words[2], words[3], words[3]}) {
    UNROLLED for (size_t i = 0; i < 32 / kBits; ++i) {
      const Vector value = floats_of(wasm_u32x4_shr(words[0], i * kBits) & mask);
      wasm_v128_store(to + i % 2 * next, wasm_f32x4_mul(wasm_f32x4_sub(value, zero_points), scales));
      to += i % 2 * pair;
    }
  }
}

// Brings some columns into the cache. Packing reads eight at once, which the processor does not foresee, and would wait
// for each line.
void fetch(const StoredMatrix& matrix, Range columns) {
  constexpr size_t kLine = 64;
  const size_t size = std::min(matrix.stride, matrix.depth * 2);
  ROLLED for (size_t column = columns.first; column < columns.first + columns.count; ++column) {
    const volatile auto* const bytes = reinterpret_cast<const uint8_t*>(matrix.data + column * matrix.stride);
    ROLLED for (size_t at = 0; at < size; at += kLine) static_cast<void>(+bytes[at]);
  }
}

// Packs up to four chunks of half a panel, from `first` on. Its columns are those of a batch from `start` on, and the
// last before `end` stands in for any that are missing.
template <size_t kBits>
[[gnu::noinline]] void pack_four(const StoredMatrix& matrix, const std::byte* batch, size_t start, size_t end,
                                 size_t first, const std::array<Floats, 2>& parameters, bool as_integers,
                                 std::byte* panel) {
  using D = Digits<kBits>;
  const Vector mask = D::field_mask();
  const auto column = [&](size_t i) { return std::min(start + i, end - 1); };
  std::array<Four, 2> numbers;
  ROLLED for (size_t kind = 0; kind < 2; ++kind) {
    Four four;
    UNROLLED for (size_t i = 0; i < 4; ++i) four[i] =
        of_four_chunks(parameters[kind].data + column(i) * parameters[kind].stride, first, matrix.block_shift);
    transpose(four[0], four[1], four[2], four[3]);
    numbers[kind] = four;
  }
  ROLLED for (size_t chunk = first, last = std::min(first + 4, matrix.chunks); chunk < last; ++chunk) {
    const std::byte* const from = batch + offset_of<kBits>(chunk, matrix.run_stride);
    Four words;
    UNROLLED for (size_t i = 0; i < 4; ++i) words[i] = wasm_v128_load(from + column(i) * matrix.stride);
    words = words_of(words, matrix.flip);
    const auto [scales, zero_points] = std::pair(numbers[0][chunk % 4], numbers[1][chunk % 4]);
    if (!as_integers) {
      write_floats<kBits>(words, scales, zero_points, matrix.is_split, panel + chunk * 32 * matrix.chunk);
      continue;
    }
    std::byte* const to = panel + chunk * kIntegerChunkSize<kBits>;
    wasm_v128_store(to, scales);
    wasm_v128_store(to + kBiasSize, zero_points);
    UNROLLED for (size_t step = 0; step < D::kSteps; ++step) wasm_v128_store(
        to + kIntegerHeaderSize + 32 * step, D::field_of(words[step / D::kFields], step % D::kFields, mask));
  }
}

// Adds the products of four rows and one panel to `sums`, which are in memory since the integers fill the registers.
template <size_t kBits>
void add_tile(const std::byte* group, const std::byte* panel, size_t chunks, float* sums) {
  using D = Digits<kBits>;
  ROLLED for (; chunks > 0; --chunks, group += D::sums_at(1), panel += kIntegerChunkSize<kBits>) {
    Tile<4, 2> tile{};
    ROLLED for (size_t step = 0; step < D::kSteps; ++step) {
      const std::byte* const fields = panel + kIntegerHeaderSize + 32 * step;
      const std::array weights{wasm_v128_load(fields), wasm_v128_load(fields + 16)};
      UNROLLED for (size_t r = 0; r < 4; ++r) {
        const Vector x = wasm_v128_load32_splat(group + D::step_at(0, step) + 4 * r);
        UNROLLED for (size_t v = 0; v < 2; ++v) {
          tile[r][v] = D::add_products(x, weights[v], tile[r][v]);
          pin(tile[r][v]);
        }
      }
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

void multiply_digits(const std::byte* digits, const StoredMatrix& matrix, Range columns, float* sums,
                     std::byte* scratch) {
  const auto of = [&]<size_t kBits>(Digits<kBits>) {
    return matrix.rounds_rows ? multiply_columns<kBits, 1> : multiply_columns<kBits, Digits<kBits>::kAllDigits>;
  };
  const auto multiply = matrix.bits == 4 ? of(Digits<4>()) : of(Digits<8>());
  ROLLED for (size_t done = 0; done < columns.count; done += kParameterBatch) {
    const Range batch{columns.first + done, std::min(kParameterBatch, columns.count - done)};
    multiply(digits, matrix, batch, read_parameters(matrix, batch, scratch), sums + done);
  }
}

void pack_stored_blocks(const StoredMatrix& matrix, Range columns, bool as_integers, std::byte* panels,
                        std::byte* scratch) {
  const auto pack = matrix.bits == 4 ? pack_four<4> : pack_four<8>;
  const size_t size = as_integers ? integer_panel_size(matrix) : panel_size(WeightType::kFloat, matrix.depth);
  ROLLED for (size_t done = 0; done < columns.count; done += kParameterBatch) {
    const Range batch{columns.first + done, std::min(kParameterBatch, columns.count - done)};
    fetch(matrix, batch);
    const std::array<Floats, 2> parameters = read_parameters(matrix, batch, scratch);
    ROLLED for (size_t column = 0; column < batch.count; column += kPanel, panels += size) {
      // The halves take turns, so that each line of the cache is written in one visit.
      ROLLED for (size_t turn = 0; turn / 2 * 4 < matrix.chunks; ++turn) {
        pack(matrix, matrix.data + batch.first * matrix.stride, column + turn % 2 * 4, batch.count, turn / 2 * 4,
             parameters, as_integers, panels + kBiasSize + turn % 2 * 16);
      }
    }
  }
}

size_t integer_panel_size(const StoredMatrix& matrix) {
  return kBiasSize + matrix.chunks * (matrix.bits == 4 ? kIntegerChunkSize<4> : kIntegerChunkSize<8>);
}

void multiply_integer_panels(const std::byte* digits, size_t rows, const StoredMatrix& matrix, const std::byte* panels,
                             size_t columns, const Target& target) {
  const size_t chunks = matrix.chunks;
  const size_t size = integer_panel_size(matrix);
  const auto add = matrix.bits == 4 ? add_tile<4> : add_tile<8>;
  ROLLED for (size_t row = 0; row < rows; row += 4, digits += chunks * digit_group_size(matrix)) {
    const size_t count = std::min<size_t>(4, rows - row);
    const std::byte* panel = panels;
    ROLLED for (size_t column = 0; column < columns; column += kPanel, panel += size) {
      Tile<4, 2> tile;
      for_each<4>(tile, 4, [&](Vector& sums, size_t, size_t v) { sums = wasm_v128_load(panel + 16 * v); });
      auto* const sums = reinterpret_cast<float*>(tile.data());
      add(digits, panel + kBiasSize, chunks, sums);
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
