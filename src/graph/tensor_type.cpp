#include "graph/tensor_type.h"

#include <cmath>
#include <utility>

#include "base/budget.h"
#include "base/error.h"
#include "base/limits.h"

namespace tensorlane {

ElementType::ElementType(DType dtype, Quantization quantization) : dtype_(dtype) {
  const auto& [scales, zero_points, axis, ties_to_even] = quantization;
  if (!is_integer(dtype)) malformed(dtype, " cannot be quantized");
  if (scales.empty() || scales.size() != zero_points.size()) {
    malformed("there are ", scales.size(), " scales for ", zero_points.size(), " zero points");
  }
  for (const double scale : scales) {
    if (!std::isfinite(scale) || scale <= 0) malformed("the scale ", scale, " is not a positive number");
  }
  const auto [min, max] = range_of(dtype);
  for (const int32_t zero_point : zero_points) {
    if (zero_point < min || zero_point > max) malformed("the zero point ", zero_point, " does not fit ", dtype);
  }
  if (scales.size() == 1) quantization.axis = 0;
  quantization_ = std::make_shared<const Quantization>(std::move(quantization));
}

float ElementType::scale(size_t channel) const {
  return is_quantized() ? quantization_->scales[is_per_channel() ? channel : 0] : 1;
}

int32_t ElementType::zero_point(size_t channel) const {
  return is_quantized() ? quantization_->zero_points[is_per_channel() ? channel : 0] : 0;
}

float ElementType::round(float steps) const { return ties_to_even() ? std::nearbyint(steps) : std::round(steps); }

bool ElementType::operator==(const ElementType& other) const {
  if (dtype_ != other.dtype_) return false;
  return quantization_ == other.quantization_ ||
         (is_quantized() && other.is_quantized() && *quantization_ == *other.quantization_);
}

std::string ElementType::identity() const {
  if (!is_quantized()) return text(dtype_, ";");
  const auto& [scales, zero_points, axis, ties_to_even] = *quantization_;
  charge_work(8.0 * static_cast<double>(scales.size()));
  std::string key = text(dtype_, " ", axis, ties_to_even ? " even " : " ", scales.size(), ":");
  key.append(reinterpret_cast<const char*>(scales.data()), scales.size() * sizeof(float));
  key.append(reinterpret_cast<const char*>(zero_points.data()), zero_points.size() * sizeof(int32_t));
  return key;
}

size_t TensorType::byte_size() const {
  if (shape.size() > kMaxRank) fail(ErrorCode::kLimitExceeded, *this, " is over the limit of ", kMaxRank, " axes");
  const int64_t size = element_count(shape) * static_cast<int64_t>(size_of(dtype()));
  if (size > kMaxTensorBytes) fail(ErrorCode::kLimitExceeded, *this, " is over the limit of 2 GiB for a tensor");
  if (element.is_per_channel()) {
    const auto& [scales, zero_points, axis, ties_to_even] = *element.quantization();
    if (axis >= shape.size() || std::cmp_not_equal(shape[axis], scales.size())) {
      invalid(*this, " cannot have ", scales.size(), " scales along axis ", axis);
    }
  }
  return size;
}

void append(std::string& out, const ElementType& element) {
  out += text(element.is_quantized() ? "quantized " : "", element.dtype());
}

void append(std::string& out, const TensorType& type) { out += text(type.element, type.shape); }

}  // namespace tensorlane
