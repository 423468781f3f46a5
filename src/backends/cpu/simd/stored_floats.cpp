// Reads matrices of float32 and float16 where they are stored.
#include <algorithm>

#include "backends/cpu/simd/finish.h"
#include "backends/cpu/simd/halves.h"
#include "backends/cpu/simd/stored.h"

namespace tensorlane::cpu::simd {
namespace {

using Eight = std::array<Vector, 2>;

// Memory is fastest when it is read at a few places at once, each from its start to its end.
constexpr size_t kStreams = 4;

// An element has `kSize` bytes.
template <size_t kSize, bool kIsHalved = false>
[[gnu::always_inline]] inline Eight load_eight(const Widener& widen, const std::byte* from) {
  if constexpr (kIsHalved) {
    const Vector halves = wasm_v128_load(from);
    const Vector zero = wasm_i16x8_const_splat(0);
    return {wasm_i16x8_shuffle(zero, halves, 0, 8, 1, 9, 2, 10, 3, 11),
            wasm_i16x8_shuffle(zero, halves, 4, 12, 5, 13, 6, 14, 7, 15)};
  }
  if constexpr (kSize == 2) return widen(wasm_v128_load(from));
  return {wasm_v128_load(from), wasm_v128_load(from + 16)};
}

template <size_t kSize, bool kIsHalved = false>
void dot_columns(const float* row, const StoredMatrix& matrix, Range columns, float* sums) {
  const Widener widen;
  const size_t whole = matrix.depth / 8 * 8;
  const size_t rest = matrix.depth % 8;
  const size_t apart = (columns.count + kStreams - 1) / kStreams;
  ROLLED for (size_t first = 0; first < apart; ++first) {
    // The last column stands in for any that are missing.
    const auto column = [&](size_t i) { return std::min(first + i * apart, columns.count - 1); };
    std::array<const std::byte*, kStreams> weights;
    UNROLLED for (size_t i = 0; i < kStreams; ++i) weights[i] =
        matrix.data + (columns.first + column(i)) * matrix.stride;
    std::array<Vector, kStreams> totals{};
    const auto add = [&](size_t k, auto keep) __attribute__((always_inline)) {
      const Eight x = keep(Eight{wasm_v128_load(row + k), wasm_v128_load(row + k + 4)});
      UNROLLED for (size_t i = 0; i < kStreams; ++i) {
        const Eight w = keep(load_eight<kSize, kIsHalved>(widen, weights[i] + k * kSize));
        totals[i] = wasm_f32x4_add(totals[i], multiply_add(x[0], w[0], wasm_f32x4_mul(x[1], w[1])));
        pin(totals[i]);
      }
    };
    ROLLED for (size_t k = 0; k < whole; k += 8) add(k, [](Eight all) { return all; });
    if (rest > 0)
      add(whole, [&](Eight all) { return Eight{all[0] & first_lanes(rest), all[1] & first_lanes(rest - 4)}; });
    UNROLLED for (size_t i = 0; i < kStreams; ++i)
        wasm_v128_store32_lane(sums + column(i), across(wasm_f32x4_add, totals[i]), 0);
  }
}

// Adds the products of `kSteps` steps that are `apart` from each other.
template <size_t kSize, bool kIsHalved, size_t kSteps>
[[gnu::noinline]] void add_steps(const float* row, const std::byte* weights, size_t apart, size_t stride, size_t count,
                                 float* sums) {
  const Widener widen;
  std::array<Vector, kSteps> x;
  UNROLLED for (size_t i = 0; i < kSteps; ++i) x[i] = wasm_v128_load32_splat(row + i * apart);
  ROLLED for (const float* const end = sums + count; sums < end; sums += 8, weights += 8 * kSize) {
    Eight totals{wasm_v128_load(sums), wasm_v128_load(sums + 4)};
    UNROLLED for (size_t i = 0; i < kSteps; ++i) {
      const Eight w = load_eight<kSize, kIsHalved>(widen, weights + i * apart * stride);
      UNROLLED for (size_t v = 0; v < 2; ++v) {
        totals[v] = multiply_add(x[i], w[v], totals[v]);
        pin(totals[v]);
      }
    }
    wasm_v128_store(sums, totals[0]);
    wasm_v128_store(sums + 4, totals[1]);
  }
}

// The same for several rows, which take turns on eight columns of the weights while those are in registers.
template <size_t kSize, bool kIsHalved>
[[gnu::noinline]] void add_steps_to_rows(const Rows& shared, const std::byte* weights, size_t apart, size_t stride,
                                         size_t count, float* sums, size_t pitch) {
  const Widener widen;
  const Rows rows = shared;
  ROLLED for (const float* const end = sums + count; sums < end; sums += 8, weights += 8 * kSize) {
    std::array<Eight, kStreams> w;
    UNROLLED for (size_t i = 0; i < kStreams; ++i) w[i] =
        load_eight<kSize, kIsHalved>(widen, weights + i * apart * stride);
    const std::byte* row = rows.data;
    ROLLED for (float* to = sums, * const last = sums + rows.count * pitch; to != last;
                to += pitch, row += rows.stride) {
      Eight totals{wasm_v128_load(to), wasm_v128_load(to + 4)};
      UNROLLED for (size_t i = 0; i < kStreams; ++i) {
        const Vector x = wasm_v128_load32_splat(row + i * apart * sizeof(float));
        UNROLLED for (size_t v = 0; v < 2; ++v) {
          totals[v] = multiply_add(x, w[i][v], totals[v]);
          pin(totals[v]);
        }
      }
      wasm_v128_store(to, totals[0]);
      wasm_v128_store(to + 4, totals[1]);
    }
  }
}

template <size_t kSize, bool kIsHalved = false>
void sum_steps(const Rows& rows, const StoredMatrix& matrix, Range steps, Range columns, float* sums, size_t stride) {
  const size_t apart = steps.count / kStreams;
  ROLLED for (size_t r = 0; r < rows.count; ++r) std::memset(sums + r * stride, 0, columns.count * sizeof(float));
  ROLLED for (size_t k = 0; k < steps.count; k = k + 1 == apart ? apart * kStreams : k + 1) {
    const auto add = k < apart ? add_steps<kSize, kIsHalved, kStreams> : add_steps<kSize, kIsHalved, 1>;
    const std::byte* const weights = matrix.data + (steps.first + k) * matrix.stride + columns.first * kSize;
    const Rows factors{rows.data + (steps.first + k) * sizeof(float), rows.stride, rows.count};
    if (k < apart && rows.count > 1) {
      add_steps_to_rows<kSize, kIsHalved>(factors, weights, apart, matrix.stride, columns.count, sums, stride);
      continue;
    }
    ROLLED for (size_t r = 0; r < rows.count; ++r) {
      add(reinterpret_cast<const float*>(factors.data + r * rows.stride), weights, apart, matrix.stride, columns.count,
          sums + r * stride);
    }
  }
}

// What is written beyond one panel is overwritten by the next.
template <size_t kSize>
void pack_columns(const StoredMatrix& matrix, Range columns, std::byte* panels) {
  const Widener widen;
  const size_t depth = matrix.depth;
  ROLLED for (size_t column = 0; column < columns.count; column += 4) {
    std::array<const std::byte*, 4> four;
    UNROLLED for (size_t i = 0; i < 4; ++i) four[i] =
        matrix.data + (columns.first + std::min(column + i, columns.count - 1)) * matrix.stride;
    std::byte* to = panels + column / kPanel * panel_size(WeightType::kFloat, depth) + kBiasSize + column % kPanel * 4;
    ROLLED for (size_t k = 0; k < depth; k += 8, to += 8 * 32) {
      std::array<Eight, 4> w;
      UNROLLED for (size_t i = 0; i < 4; ++i) w[i] = load_eight<kSize>(widen, four[i] + k * kSize);
      UNROLLED for (size_t v = 0; v < 2; ++v) {
        transpose(w[0][v], w[1][v], w[2][v], w[3][v]);
        UNROLLED for (size_t i = 0; i < 4; ++i) wasm_v128_store(to + 32 * (4 * v + i), w[i][v]);
      }
    }
  }
}

// Several steps are read at once, so that their misses of the cache overlap.
template <size_t kSize>
void pack_steps(const StoredMatrix& matrix, Range columns, std::byte* panels) {
  constexpr size_t kSteps = 32;
  const Widener widen;
  const size_t stride = matrix.stride;
  ROLLED for (size_t k = 0; k < matrix.depth; k += kSteps) {
    const size_t size = std::min(kSteps, matrix.depth - k) * 32;
    ROLLED for (size_t column = 0; column < columns.count; column += kPanel) {
      const std::byte* from = matrix.data + k * stride + (columns.first + column) * kSize;
      std::byte* to = panels + column / kPanel * panel_size(WeightType::kFloat, matrix.depth) + kBiasSize + 32 * k;
      ROLLED for (const std::byte* const end = to + size; to != end; to += 32, from += stride) {
        const Eight w = load_eight<kSize>(widen, from);
        wasm_v128_store(to, w[0]);
        wasm_v128_store(to + 16, w[1]);
      }
    }
  }
}

}  // namespace

void multiply_by_column(const float* row, const StoredMatrix& matrix, Range columns, float* sums) {
  if (matrix.is_halved) return dot_columns<2, true>(row, matrix, columns, sums);
  (matrix.bits == 16 ? dot_columns<2> : dot_columns<4>)(row, matrix, columns, sums);
}

void multiply_by_step(const Rows& rows, const StoredMatrix& matrix, Range steps, Range columns, float* sums,
                      size_t stride) {
  if (matrix.is_halved) return sum_steps<2, true>(rows, matrix, steps, columns, sums, stride);
  (matrix.bits == 16 ? sum_steps<2> : sum_steps<4>)(rows, matrix, steps, columns, sums, stride);
}

bool has_only_high_halves(const std::byte* floats, size_t count) {
  ROLLED for (size_t i = 0; i < count; i += 4) {
    const Vector four = wasm_v128_load(floats + 4 * i);
    if (wasm_v128_any_true(wasm_i32x4_shl(count - i < 4 ? four & first_lanes(count - i) : four, 16))) return false;
  }
  return true;
}

void copy_high_halves(const std::byte* floats, size_t count, std::byte* to) {
  ROLLED for (size_t i = 0; i < count; i += 8, floats += 32) wasm_v128_store(
      to + 2 * i, wasm_i16x8_shuffle(wasm_v128_load(floats), wasm_v128_load(floats + 16), 1, 3, 5, 7, 9, 11, 13, 15));
}

void store_parts(float* sums, size_t parts, size_t stride, const float* biases, size_t count, const Target& target) {
  ROLLED for (size_t at = 0; at < count; at += 4) {
    Tile<1, 1> tile{{{wasm_v128_load(sums + at)}}};
    ROLLED for (size_t i = 1; i < parts; ++i) tile[0][0] =
        wasm_f32x4_add(tile[0][0], wasm_v128_load(sums + i * stride + at));
    if (biases != nullptr) tile[0][0] = wasm_f32x4_add(tile[0][0], wasm_v128_load(biases + at));
    if (at + 4 <= count) {
      finish<1, true>(tile, 1, target, 0, at);
    } else {
      wasm_v128_store(sums + at, tile[0][0]);
      store_sums(sums + at, 1, count - at, target.at(0, at));
    }
  }
}

void pack_stored_floats(const StoredMatrix& matrix, Range columns, std::byte* panels) {
  if (matrix.is_by_column) return (matrix.bits == 16 ? pack_columns<2> : pack_columns<4>)(matrix, columns, panels);
  (matrix.bits == 16 ? pack_steps<2> : pack_steps<4>)(matrix, columns, panels);
}

}  // namespace tensorlane::cpu::simd
