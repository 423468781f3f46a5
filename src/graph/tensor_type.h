#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "graph/dtype.h"
#include "graph/shape.h"

namespace tensorlane {

// A stored integer q means scale * (q - zero_point). There is one pair for the tensor, or one for each index of `axis`.
struct Quantization {
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
  size_t axis = 0;
  // How a real number halfway between two steps is stored. WebNN rounds it to even, and TFLite away from 0.
  bool ties_to_even = false;

  bool operator==(const Quantization&) const = default;
};

// How one element is stored, and what it means.
class ElementType {
 public:
  ElementType(DType dtype = DType::kFloat32) : dtype_(dtype) {}
  // Throws unless the scales are positive and finite, and the zero points fit `dtype`.
  ElementType(DType dtype, Quantization quantization);
  ElementType(DType dtype, float scale, int32_t zero_point) : ElementType(dtype, {{scale}, {zero_point}}) {}

  DType dtype() const { return dtype_; }
  const Quantization* quantization() const { return quantization_.get(); }
  bool is_quantized() const { return quantization_ != nullptr; }
  bool is_per_channel() const { return is_quantized() && quantization_->scales.size() > 1; }
  // Whether the type stands for real numbers, and not for counts, indices or booleans.
  bool is_real() const { return is_float(dtype_) || is_quantized(); }

  // Without quantization, these give 1 and 0.
  float scale(size_t channel = 0) const;
  int32_t zero_point(size_t channel = 0) const;
  bool ties_to_even() const { return is_quantized() && quantization_->ties_to_even; }
  float round(float steps) const;

  bool operator==(const ElementType& other) const;
  // A key that is equal for equal types.
  std::string identity() const;

 private:
  DType dtype_;
  std::shared_ptr<const Quantization> quantization_;
};

struct TensorType {
  ElementType element;
  Shape shape;

  DType dtype() const { return element.dtype(); }
  size_t count() const { return element_count(shape); }
  // Throws if the type is inconsistent or over a limit.
  size_t byte_size() const;

  bool operator==(const TensorType&) const = default;
};

void append(std::string& out, const ElementType& element);
void append(std::string& out, const TensorType& type);

}  // namespace tensorlane
