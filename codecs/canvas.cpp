#include "canvas.h"

#include <wasm_simd128.h>

#include <algorithm>
#include <utility>

namespace codecs {

Canvas::Axis::Axis(int size, int reduction) : shares(size), weights(reduced(size, reduction)) {
  const auto last = static_cast<double>(weights.size() - 1);
  // The reduced pixels cover the image exactly, so a step is a little under `reduction` unless that divides the size.
  const double step = size / (last + 1);
  for (int pixel = 0; pixel < size; ++pixel) {
    const double position = std::clamp((pixel + 0.5) / step - 0.5, 0.0, last);
    const int index = static_cast<int>(position);
    const auto next = static_cast<float>(position - index);
    shares[pixel] = {index, next};
    weights[index] += 1 - next;
    if (next > 0) weights[index + 1] += next;
  }
}

Canvas::Canvas(int width, int height, int reduction)
    : reduction_(reduction),
      across_(width, reduction_),
      down_(height, reduction_),
      pixels_(across_.weights.size() * down_.weights.size()),
      row_(width),
      upper_(width),
      lower_(width),
      narrow_(across_.weights.size() + 1) {}

Pixel* Canvas::row() { return reduction_ == 1 ? &pixels_[rows_taken_ * row_.size()] : row_.data(); }

void Canvas::advance() {
  const auto [index, next] = down_.shares[rows_taken_++];
  if (reduction_ == 1) return;
  if (index > rows_stored_) store_row();
  const Pixel* row = row_.data();
  Sum *upper = upper_.data(), *lower = lower_.data();
  for (size_t x = 0, width = row_.size(); x < width; ++x) {
    const v128_t levels = wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(row + x)));
    const Sum value = wasm_f32x4_convert_i32x4(levels);
    const Sum weighted = value * Sum{value[3], value[3], value[3], 1};
    upper[x] += weighted * (1 - next);
    lower[x] += weighted * next;
  }
}

void Canvas::store_row() {
  std::ranges::fill(narrow_, Sum{});
  for (size_t x = 0; x < upper_.size(); ++x) {
    const auto [index, next] = across_.shares[x];
    narrow_[index] += upper_[x] * (1 - next);
    narrow_[index + 1] += upper_[x] * next;
  }
  const size_t width = across_.weights.size();
  for (size_t x = 0; x < width; ++x) {
    const Sum sum = narrow_[x];
    const float alpha = sum[3] > 0 ? sum[3] : 1;
    const Sum mean = sum / Sum{alpha, alpha, alpha, across_.weights[x] * down_.weights[rows_stored_]};
    const v128_t words = wasm_i32x4_trunc_sat_f32x4(mean + 0.5f);
    const v128_t halves = wasm_i16x8_narrow_i32x4(words, words);
    wasm_v128_store32_lane(&pixels_[rows_stored_ * width + x], wasm_u8x16_narrow_i16x8(halves, halves), 0);
  }
  std::swap(upper_, lower_);
  std::ranges::fill(lower_, Sum{});
  ++rows_stored_;
}

void Canvas::finish() {
  const int width = across_.weights.size(), height = down_.weights.size();
  while (reduction_ > 1 && rows_stored_ < height) store_row();
  deliver(pixels_.data(), width, height, width, height);
}

}  // namespace codecs
