// GEMM with block-quantized weights. Each weight is dequantized in registers to the float32 that it stands for, so the
// results are those of the float kernel.
#include <algorithm>

#include "backends/cpu/simd/finish.h"
#include "base/float16.h"

namespace tensorlane::cpu::simd {
namespace {

// Veltkamp's splitting, which rounds to the nearest number of 11 bits, with ties to even.
[[gnu::always_inline]] inline Vector cut_precision(Vector x, Vector splitter) {
  const Vector product = wasm_f32x4_mul(x, splitter);
  return wasm_f32x4_sub(product, wasm_f32x4_sub(product, x));
}

// Calls `use(left, right)` with the two halves of the panel's weights, step by step.
template <size_t kBits, bool kRounds, class Use>
[[gnu::always_inline]] inline void for_each_step(const std::byte* panel, const BlockLayout& layout, Use use) {
  // The engine would build a vector constant anew at each use, so these are made to look variable.
  Vector mask = wasm_i16x8_splat((1 << kBits) - 1);
  Vector even_lanes = wasm_i32x4_splat(1);
  Vector splitter = wasm_f32x4_splat(0x1p13F + 1);
  pin(splitter);
  pin(mask);
  pin(even_lanes);
  const std::byte* at = panel + kPanelHeaderSize;
  for (size_t remaining = layout.steps; remaining > 0;) {
    const Vector left_scales = wasm_v128_load(at);
    const Vector right_scales = wasm_v128_load(at + 16);
    const Vector zero_points = wasm_u16x8_load8x8(at + 32);
    at += kBlockHeaderSize;
    size_t steps = std::min(remaining, layout.block);
    remaining -= steps;
    ROLLED while (steps > 0) {
      const Vector packed = wasm_v128_load(at);
      at += 16;
      UNROLLED for (size_t shift = 0; shift < 16; shift += kBits) {
        const Vector shifted = wasm_u16x8_shr(packed, shift);
        const Vector centered = wasm_i16x8_sub(shift + kBits == 16 ? shifted : shifted & mask, zero_points);
        const Vector left =
            wasm_f32x4_mul(wasm_f32x4_convert_i32x4(wasm_i32x4_dot_i16x8(centered, even_lanes)), left_scales);
        const Vector right = wasm_f32x4_mul(wasm_f32x4_convert_i32x4(wasm_i32x4_shr(centered, 16)), right_scales);
        use(kRounds ? cut_precision(left, splitter) : left, kRounds ? cut_precision(right, splitter) : right);
        if (--steps == 0) break;
      }
    }
  }
}

// With a row, it writes that row's eight sums to `out`. Without one, it writes a float panel.
template <size_t kBits, bool kRounds>
void read_panel(const std::byte* panel, const BlockLayout& layout, const std::byte* row, std::byte* out) {
  Vector left_sums = wasm_v128_load(panel);
  Vector right_sums = wasm_v128_load(panel + 16);
  if (row != nullptr) {
    for_each_step<kBits, kRounds>(panel, layout, [&](Vector left, Vector right) {
      const Vector x = wasm_v128_load32_splat(row);
      row += sizeof(float);
      left_sums = multiply_add(x, left, left_sums);
      right_sums = multiply_add(x, right, right_sums);
    });
  } else {
    for_each_step<kBits, kRounds>(panel, layout, [to = out + kBiasSize](Vector left, Vector right) mutable {
      wasm_v128_store(to, left);
      wasm_v128_store(to + 16, right);
      to += 32;
    });
  }
  wasm_v128_store(out, left_sums);
  wasm_v128_store(out + 16, right_sums);
}

}  // namespace

void multiply_blocks(const Rows& rows, const std::byte* panels, const BlockLayout& layout, size_t columns,
                     const Target& target, std::byte* scratch) {
  const size_t size = layout.panel_size();
  for (size_t column = 0; column < columns; column += kPanel, panels += size) {
    const auto rounding = static_cast<Rounding>(panels[kBiasSize]);
    const bool cuts = rounding == Rounding::kPrecision;
    const auto read = layout.bits == 4 ? (cuts ? read_panel<4, true> : read_panel<4, false>)
                                       : (cuts ? read_panel<8, true> : read_panel<8, false>);
    // One row uses each weight once, so it is not worth storing.
    if (rows.count == 1 && columns - column >= kPanel && rounding != Rounding::kFloat16) {
      Tile<1, 2> sums;
      read(panels, layout, rows.data, reinterpret_cast<std::byte*>(&sums));
      finish<1>(sums, 1, target, 0, column);
    } else {
      read(panels, layout, nullptr, scratch);
      auto* weights = reinterpret_cast<float*>(scratch + kBiasSize);
      for (size_t i = 0; rounding == Rounding::kFloat16 && i < kPanel * layout.steps; ++i)
        weights[i] = Float16::narrow(weights[i]).widen();
      multiply(rows, {scratch, WeightType::kFloat, layout.steps, std::min(kPanel, columns - column)},
               target.at(0, column));
    }
  }
}

}  // namespace tensorlane::cpu::simd
