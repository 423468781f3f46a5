#include "formats/tflite/tensors.h"

#include <algorithm>

namespace tensorlane::tflite {
namespace {

DType read_dtype(fb::TensorType type) {
  switch (type) {
    using enum fb::TensorType;
    case FLOAT16: return DType::kFloat16;
    case BFLOAT16: return DType::kBFloat16;
    case FLOAT32: return DType::kFloat32;
    case FLOAT64: return DType::kFloat64;
    case INT4: return DType::kInt4;
    case INT8: return DType::kInt8;
    case INT16: return DType::kInt16;
    // A resource is the number of a variable.
    case RESOURCE:
    case INT32: return DType::kInt32;
    case INT64: return DType::kInt64;
    case UINT8: return DType::kUint8;
    case UINT16: return DType::kUint16;
    case UINT32: return DType::kUint32;
    case UINT64: return DType::kUint64;
    case BOOL: return DType::kBool;
    case STRING: return DType::kString;
    case COMPLEX64: return DType::kComplex64;
    case COMPLEX128: return DType::kComplex128;
    default:
      unsupported("tensors of type ", fb::EnumNameTensorType(type), " (", static_cast<int>(type),
                  ") are not supported");
  }
}

}  // namespace

ElementType read_scaled_element(const fb::Tensor& tensor) {
  const DType dtype = read_dtype(tensor.type());
  const fb::QuantizationParameters* parameters = tensor.quantization();
  if (parameters == nullptr || !is_integer(dtype)) return dtype;
  if (parameters->details_type() != fb::QuantizationDetails::NONE) {
    unsupported(fb::EnumNameQuantizationDetails(parameters->details_type()), " is not supported");
  }
  const size_t count = length_of(parameters->scale());
  if (count == 0 || (count == 1 && parameters->scale()->Get(0) == 0)) return dtype;
  Quantization quantization{{parameters->scale()->begin(), parameters->scale()->end()},
                            {},
                            static_cast<size_t>(parameters->quantized_dimension())};
  for (size_t i = 0; i < length_of(parameters->zero_point()); ++i) {
    int64_t zero_point = 0;
    // Old converters did not align this vector.
    std::memcpy(&zero_point, parameters->zero_point()->Data() + i * sizeof zero_point, sizeof zero_point);
    quantization.zero_points.push_back(static_cast<int32_t>(std::clamp<int64_t>(zero_point, INT32_MIN, INT32_MAX)));
  }
  // Zero points that are all equal may be stored once.
  if (quantization.zero_points.size() == 1) quantization.zero_points.resize(count, quantization.zero_points[0]);
  // A pruned channel may have the scale 0. The least float32 gives the same zeros, and can be divided by.
  std::ranges::replace(quantization.scales, 0.F, std::numeric_limits<float>::min());
  return {dtype, quantization};
}

bool is_blockwise(const fb::Tensor& tensor) {
  return tensor.quantization() != nullptr && tensor.quantization()->details_as_BlockwiseQuantization() != nullptr;
}

TensorType read_stored_type(const fb::Tensor& tensor) { return {read_dtype(tensor.type()), ints_of(tensor.shape())}; }

TensorType read_type(const fb::Tensor& tensor) {
  TensorType type = read_stored_type(tensor);
  if (is_blockwise(tensor)) {
    type.element = DType::kFloat32;
  } else if (size_of(type.dtype()) <= 2) {
    type.element = read_scaled_element(tensor);
  }
  return type;
}

}  // namespace tensorlane::tflite
