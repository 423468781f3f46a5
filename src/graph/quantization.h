// The integer arithmetic of quantized models, as TFLite's reference kernels do it.
#pragma once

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

// The stored integers that lie within `bounds`.
IntegerRange stored_range(const ElementType& element, Bounds bounds);

// Whether the bounds exclude anything that the type can hold.
bool are_binding(Bounds bounds, const ElementType& element);

// A real factor as multiplier * 2^(shift - 31).
struct FixedPoint {
  explicit FixedPoint(double factor);

  // Rounds twice: to the multiplier's precision, then after the shift. The result saturates.
  int32_t times(int32_t x) const;

  int32_t multiplier = 0;
  int shift = 0;
};

// How a float input is quantized to int8, row by row, before it meets quantized weights.
enum class DynamicRange : uint8_t { kNone, kSymmetric, kAsymmetric };

struct RowQuantization {
  int32_t zero_point;
  float scale;
};

RowQuantization quantize_row(std::span<const float> row, DynamicRange mode, int8_t* out);

}  // namespace tensorlane
