// The polynomials are evaluated at 0, ±a, ±b and infinity. These values of a and b lose fewer digits than 1 and 2 do.
#include "backends/cpu/simd/winograd.h"

#include "backends/cpu/simd/finish.h"
#include "backends/cpu/simd/pack.h"

namespace tensorlane::cpu::simd {
namespace {

constexpr double kA = 0.625;
constexpr double kB = 1.5;
constexpr size_t kSide = kWinogradSide;

using Six = std::array<Vector, kSide>;

template <double kValue>
[[gnu::always_inline]] inline Vector number() {
  return constant<static_cast<float>(kValue)>()[0];
}

struct Points {
  Vector a = number<kA>();
  Vector b = number<kB>();
  Vector aa = number<kA * kA>();
  Vector bb = number<kB * kB>();
};

// Multiplies by the polynomials that vanish at all the points but one.
[[gnu::always_inline]] inline Six spread_inputs(const Six& d, const Points& p) {
  const Vector even_a = multiply_subtract(p.bb, d[2], d[4]);
  const Vector odd_a = multiply_subtract(p.bb, d[1], d[3]);
  const Vector even_b = multiply_subtract(p.aa, d[2], d[4]);
  const Vector odd_b = multiply_subtract(p.aa, d[1], d[3]);
  return {multiply_subtract(p.aa, multiply_subtract(p.bb, d[0], d[2]), even_a),
          multiply_add(p.a, odd_a, even_a),
          multiply_subtract(p.a, odd_a, even_a),
          multiply_add(p.b, odd_b, even_b),
          multiply_subtract(p.b, odd_b, even_b),
          multiply_subtract(p.aa, odd_a, multiply_subtract(p.bb, d[3], d[5]))};
}

// Evaluates three taps at the points, and divides by what the polynomials above are there.
[[gnu::always_inline]] inline Six spread_taps(Vector first, Vector second, Vector third, const Points& p) {
  const Vector at_a = number<1 / (2 * kA * kA * (kA * kA - kB * kB))>();
  const Vector at_b = number<1 / (2 * kB * kB * (kB * kB - kA * kA))>();
  const Vector even_a = multiply_add(p.aa, third, first);
  const Vector even_b = multiply_add(p.bb, third, first);
  return {wasm_f32x4_mul(first, number<1 / (kA * kA * kB * kB)>()),
          wasm_f32x4_mul(multiply_add(p.a, second, even_a), at_a),
          wasm_f32x4_mul(multiply_subtract(p.a, second, even_a), at_a),
          wasm_f32x4_mul(multiply_add(p.b, second, even_b), at_b),
          wasm_f32x4_mul(multiply_subtract(p.b, second, even_b), at_b),
          third};
}

// Result i is the sum over the points, each to the power of i.
[[gnu::always_inline]] inline Pack gather_sums(const Six& m, const Points& p) {
  const Vector even_a = wasm_f32x4_add(m[1], m[2]);
  const Vector even_b = wasm_f32x4_add(m[3], m[4]);
  const Vector odd_a = wasm_f32x4_mul(p.a, wasm_f32x4_sub(m[1], m[2]));
  const Vector odd_b = wasm_f32x4_mul(p.b, wasm_f32x4_sub(m[3], m[4]));
  return {wasm_f32x4_add(wasm_f32x4_add(even_a, even_b), m[0]), wasm_f32x4_add(odd_a, odd_b),
          multiply_add(p.aa, even_a, wasm_f32x4_mul(p.bb, even_b)),
          multiply_add(p.aa, odd_a, multiply_add(p.bb, odd_b, m[5]))};
}

[[gnu::always_inline]] inline void store_row(const Six& row, float* to, size_t stride) {
  UNROLLED for (size_t x = 0; x < kSide; ++x) wasm_v128_store(to + x * stride, row[x]);
}

}  // namespace

void transform_inputs(const std::array<const float*, kWinogradPoints>& pixels, size_t channels, float* to,
                      size_t stride) {
  const Points points;
  std::array<Six, kSide> rows;
  ROLLED for (size_t channel = 0; channel < channels; channel += 4) {
    ROLLED for (size_t x = 0; x < kSide; ++x) {
      Six column;
      UNROLLED for (size_t y = 0; y < kSide; ++y) column[y] = wasm_v128_load(pixels[y * kSide + x] + channel);
      column = spread_inputs(column, points);
      UNROLLED for (size_t y = 0; y < kSide; ++y) rows[y][x] = column[y];
    }
    ROLLED for (size_t y = 0; y < kSide; ++y)
        store_row(spread_inputs(rows[y], points), to + y * kSide * stride + channel, stride);
  }
}

void transform_filter(const float* panel, size_t channels, float* to, size_t stride) {
  const Points points;
  const size_t tap = channels * kPanel;
  std::array<std::array<Vector, 3>, kSide> rows;
  fill_runs({reinterpret_cast<std::byte*>(to), stride * sizeof(float), kWinogradPoints, kPanel, Format::kFloat});
  ROLLED for (size_t i = kPanel; i < kPanel + tap; i += 4) {
    UNROLLED for (size_t x = 0; x < 3; ++x) {
      const auto at = [&](size_t y) { return wasm_v128_load(panel + i + (3 * y + x) * tap); };
      const Six column = spread_taps(at(0), at(1), at(2), points);
      UNROLLED for (size_t y = 0; y < kSide; ++y) rows[y][x] = column[y];
    }
    ROLLED for (size_t y = 0; y < kSide; ++y)
        store_row(spread_taps(rows[y][0], rows[y][1], rows[y][2], points), to + y * kSide * stride + i, stride);
  }
}

bool transform_sums(const float* sums, size_t stride, const Panels& filter, const WinogradTile& tile,
                    const Target& target) {
  const Points points;
  const size_t size = panel_size(filter.type, filter.steps);
  std::array<Six, kWinogradResults> rows;
  // A number less itself is 0 only if it is finite.
  Vector faults{};
  ROLLED for (size_t channel = 0; channel < filter.columns; channel += 4) {
    ROLLED for (size_t x = 0; x < kSide; ++x) {
      Six column;
      UNROLLED for (size_t y = 0; y < kSide; ++y) column[y] = wasm_v128_load(sums + (y * kSide + x) * stride + channel);
      const Pack gathered = gather_sums(column, points);
      UNROLLED for (size_t y = 0; y < kWinogradResults; ++y) rows[y][x] = gathered[y];
    }
    const Vector bias = wasm_v128_load(filter.data + channel / kPanel * size + channel % kPanel * sizeof(float));
    ROLLED for (size_t y = 0; y < tile.height; ++y) {
      const Pack row = gather_sums(rows[y], points);
      const Vector total = wasm_f32x4_add(wasm_f32x4_add(row[0], row[1]), wasm_f32x4_add(row[2], row[3]));
      faults |= wasm_f32x4_sub(total, total);
      Tile<kWinogradResults, 1> results;
      UNROLLED for (size_t x = 0; x < kWinogradResults; ++x) results[x][0] = wasm_f32x4_add(row[x], bias);
      finish<1, true>(results, tile.width, target, y * tile.pitch, channel);
    }
  }
  return !wasm_v128_any_true(faults);
}

}  // namespace tensorlane::cpu::simd
