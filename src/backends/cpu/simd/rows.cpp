#include "backends/cpu/simd/rows.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "backends/cpu/simd/functions.h"

namespace tensorlane::cpu::simd {
namespace {

template <Denormals kDenormals>
void softmax_as(const float* from, float* to, size_t rows, size_t length, size_t stride, RowTotal* totals) {
  const size_t rest = length % kPackSize;
  const size_t whole = length - rest;
  std::array<float, kPackSize> last;
  for (; rows > 0; --rows, from += stride, to += stride) {
    Pack peaks = load_rest(from + whole, rest, -INFINITY);
    store(last.data(), peaks);
    ROLLED for (size_t i = 0; i < whole; i += kPackSize) peaks = each(wasm_f32x4_pmax, peaks, load(from + i));
    const Vector peak = wasm_f32x4_pmax(across(wasm_f32x4_pmax, peaks), constant<-FLT_MAX>()[0]);
    Vector sum{};
    ROLLED for (size_t i = 0; i < length; i += kPackSize) {
      const Pack gaps =
          each([=](Vector x) { return wasm_f32x4_sub(x, peak); }, load(i < whole ? from + i : last.data()));
      const Pack powers = kDenormals == Denormals::kExact ? exponential(gaps) : decay(gaps);
      sum = wasm_f32x4_add(sum,
                           wasm_f32x4_add(wasm_f32x4_add(powers[0], powers[1]), wasm_f32x4_add(powers[2], powers[3])));
      store(i < whole ? to + i : last.data(), powers);
    }
    sum = across(wasm_f32x4_add, sum);
    if (totals != nullptr) *totals++ = {wasm_f32x4_extract_lane(peak, 0), wasm_f32x4_extract_lane(sum, 0)};
    const Vector share = wasm_f32x4_div(wasm_f32x4_splat(1), sum);
    ROLLED for (size_t i = 0; i < whole; i += kPackSize) {
      store(to + i, each([=](Vector power) { return wasm_f32x4_mul(power, share); }, load(to + i)));
    }
    ROLLED for (size_t i = 0; i < rest; i += 4)
        store_first(to + whole + i, wasm_f32x4_mul(wasm_v128_load(&last[i]), share), rest - i);
  }
}

// Gives the mean of a function of a row's elements, in each lane. Summing in blocks keeps a long row's error small.
template <class Function>
[[gnu::always_inline]] inline Vector mean_of(const float* row, size_t length, Function function) {
  constexpr size_t kBlock = 64 * kPackSize;
  const size_t whole = length / kPackSize * kPackSize;
  Pack total = keep_first(each(function, load(row + whole)), length - whole, 0);
  ROLLED for (size_t first = 0; first < whole; first += kBlock) {
    Pack sums{};
    ROLLED for (size_t i = first; i < std::min(first + kBlock, whole); i += kPackSize) sums =
        each(wasm_f32x4_add, sums, each(function, load(row + i)));
    total = each(wasm_f32x4_add, total, sums);
  }
  return wasm_f32x4_div(across(wasm_f32x4_add, total), wasm_f32x4_splat(static_cast<float>(length)));
}

}  // namespace

void softmax_rows(const float* from, float* to, size_t rows, size_t length, size_t stride, Denormals denormals,
                  RowTotal* totals) {
  (denormals == Denormals::kExact ? softmax_as<Denormals::kExact>
                                  : softmax_as<Denormals::kFlushed>)(from, to, rows, length, stride, totals);
}

void normalize_rows(const float* from, float* to, size_t rows, const RowNorm& norm) {
  const auto [length, subtracts_mean, epsilon, scales, biases] = norm;
  for (; rows > 0; --rows, from += length, to += length) {
    const Vector mean = subtracts_mean ? mean_of(from, length, [](Vector x) { return x; }) : Vector{};
    const Vector power = mean_of(from, length, [=](Vector x) {
      const Vector gap = wasm_f32x4_sub(x, mean);
      return wasm_f32x4_mul(gap, gap);
    });
    const Vector factor =
        wasm_f32x4_div(wasm_f32x4_splat(1), wasm_f32x4_sqrt(wasm_f32x4_add(power, wasm_f32x4_splat(epsilon))));
    ROLLED for (size_t i = 0; i < length; i += 4) {
      Vector y = wasm_f32x4_mul(wasm_f32x4_sub(wasm_v128_load(from + i), mean), factor);
      if (scales != nullptr) y = wasm_f32x4_mul(y, wasm_v128_load(scales + i));
      if (biases != nullptr) y = wasm_f32x4_add(y, wasm_v128_load(biases + i));
      store_first(to + i, y, length - i);
    }
  }
}

}  // namespace tensorlane::cpu::simd
