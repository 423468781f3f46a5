#include "graph/quantization.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tensorlane {
namespace {

int32_t saturate(int64_t value) { return static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX)); }

}  // namespace

IntegerRange stored_range(const ElementType& element, Bounds bounds) {
  const IntegerRange range = range_of(element.dtype());
  const auto store = [&](float real) {
    const double stored = static_cast<double>(element.round(real / element.scale())) + element.zero_point();
    if (stored <= static_cast<double>(range.min)) return range.min;
    return stored >= static_cast<double>(range.max) ? range.max : static_cast<int64_t>(stored);
  };
  return {store(bounds.min), store(bounds.max)};
}

bool are_binding(Bounds bounds, const ElementType& element) {
  return is_float(element.dtype()) ? !bounds.is_open() : stored_range(element, bounds) != range_of(element.dtype());
}

// Early converters gave a uint8 the scale 1/255.
bool spans_unit(const ElementType& element) {
  const int bits = 8 * static_cast<int>(size_of(element.dtype()));
  return std::fabs(std::ldexp(element.scale(), bits) - 1) < 0.005F &&
         element.zero_point() == range_of(element.dtype()).min;
}

FixedPoint::FixedPoint(double factor) {
  // A product of scales can overflow, and a quotient of such products can be NaN.
  int64_t rounded = std::llround(std::frexp(std::fmin(factor, 0x1p62), &shift) * 0x1p31);
  if (rounded > INT32_MAX) {
    rounded /= 2;
    ++shift;
  }
  if (shift < -31) rounded = shift = 0;
  multiplier = static_cast<int32_t>(rounded);
}

int32_t FixedPoint::times(int32_t x) const {
  const int64_t scaled = saturate(x * (int64_t{1} << std::clamp(shift, 0, 31)));
  const int64_t high = (scaled * multiplier + (int64_t{1} << 30)) >> 31;
  if (shift >= 0) return saturate(high);
  const int bits = std::min(-shift, 40);
  const int64_t size = (std::abs(high) + (int64_t{1} << (bits - 1))) >> bits;
  return saturate(high < 0 ? -size : size);
}

int64_t FixedPoint::times_wide(int64_t x) const {
  const int bits = std::max(15 - shift, 1);
  return (std::clamp(x, -(int64_t{1} << 47), int64_t{1} << 47) * narrow_multiplier() + (int64_t{1} << (bits - 1))) >>
         bits;
}

FixedPoint FixedPoint::divided_by(int64_t count) const {
  const int bits = std::min<int>(std::bit_width(static_cast<uint64_t>(count)) - 1, 31 + shift);
  return {static_cast<int32_t>((int64_t{multiplier} << bits) / count), shift - bits};
}

// TensorFlow Lite's uint8 kernels multiply the first two scales in float32.
FixedPoint output_factor(const ElementType& input, const ElementType& weights, const ElementType& output,
                         size_t channel) {
  const float scale = weights.scale(channel);
  const double product = input.dtype() == DType::kUint8 ? input.scale() * scale : double{input.scale()} * scale;
  return FixedPoint(product / output.scale());
}

RowQuantization row_quantization(float low, float high, DynamicRange mode) {
  if (low == high) return {0, 1, 1};
  if (mode == DynamicRange::kCentered) return {static_cast<int32_t>(std::fmin(-128 - low, 127)), 1, 1};
  if (mode == DynamicRange::kSymmetric) return {0, std::max(-low, high) / 127, 127 / std::max(-low, high)};
  const double scale = (static_cast<double>(high) - low) / 255;
  return {static_cast<int32_t>(std::fmin(std::fmax(std::round(-128 - low / scale), -128), 127)),
          static_cast<float>(scale), 1 / static_cast<float>(scale)};
}

RowQuantization quantize_row(std::span<const float> row, DynamicRange mode, int8_t* out) {
  float low = 0;
  float high = 0;
  for (const float x : row) {
    low = std::min(low, x);
    high = std::max(high, x);
  }
  RowQuantization result = row_quantization(low, high, mode);
  for (const float x : row) {
    const float stored = std::round(static_cast<float>(result.zero_point) + x * result.inverse);
    // An integer cannot hold a NaN, so the scale carries it to the result.
    if (std::isnan(stored)) result.scale = stored;
    *out++ = static_cast<int8_t>(stored > -128 ? std::min(stored, 127.F) : -128);
  }
  return result;
}

}  // namespace tensorlane
