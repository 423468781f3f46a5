// The integer arithmetic of quantized models, as TFLite's reference kernels do it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include "graph/tensor_type.h"

namespace tensorlane {

// Limits on a result, in real units.
struct Bounds {
  float min = -std::numeric_limits<float>::infinity();
  float max = std::numeric_limits<float>::infinity();

  bool is_open() const { return *this == Bounds{}; }
  bool operator==(const Bounds&) const = default;
};

// Gives the range of stored integers that lie within `bounds`.
IntegerRange stored_range(const ElementType& element, Bounds bounds);

// Whether the bounds exclude anything that the type can hold.
bool are_binding(Bounds bounds, const ElementType& element);

// Whether the type spans 0 to 1, as the softmax's kernel assumes of its output.
bool spans_unit(const ElementType& element);

// A real factor as multiplier * 2^(shift - 31).
struct FixedPoint {
  explicit FixedPoint(double factor = 0);
  FixedPoint(int32_t fraction, int exponent) : multiplier(fraction), shift(exponent) {}

  // Rounds twice: to the multiplier's precision, then after the shift. The result saturates.
  int32_t times(int32_t x) const;
  // Scales the sums of 16-bit models. It rounds once, with a multiplier of 16 bits.
  int64_t times_wide(int64_t x) const;
  // Gives the factor of a mean. The multiplier is first shifted as far left as it can be.
  FixedPoint divided_by(int64_t count) const;
  // The factor that `times_wide` really applies.
  double wide_factor() const { return std::ldexp(narrow_multiplier(), shift - 15); }
  int32_t narrow_multiplier() const { return std::min(((multiplier >> 15) + 1) >> 1, int32_t{INT16_MAX}); }

  int32_t multiplier = 0;
  int shift = 0;
};

// Gives the factor that requantizes the sums of a convolution or a matrix multiplication, in one output channel.
FixedPoint output_factor(const ElementType& input, const ElementType& weights, const ElementType& output,
                         size_t channel);

// Whether a convolution or a matrix multiplication scales its sums with `times_wide`. No bias counts as an int64 bias.
inline bool has_wide_sums(DType input, DType bias) { return input == DType::kInt16 && bias == DType::kInt64; }

// How a float input is quantized to int8, row by row, before it is multiplied by quantized weights.
enum class DynamicRange : uint8_t {
  kNone,
  kSymmetric,
  kAsymmetric,
  // Other nodes have quantized it. It holds bytes less one zero point for each row, so its scale is 1.
  kCentered,
};

struct RowQuantization {
  int32_t zero_point;
  float scale;
  float inverse;
};

// Chooses the quantization of a row whose values lie from `low` to `high`, a range that includes 0.
RowQuantization row_quantization(float low, float high, DynamicRange mode);
RowQuantization quantize_row(std::span<const float> row, DynamicRange mode, int8_t* out);

}  // namespace tensorlane
