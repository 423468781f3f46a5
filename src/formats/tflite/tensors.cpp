#include "formats/tflite/tensors.h"

#include <algorithm>

#include "formats/tflite/circle/ggml.h"

namespace tensorlane::tflite {
namespace {

[[noreturn]] void refuse_type(const char* name, fb::TensorType type) {
  unsupported("tensors of type ", name, " (", static_cast<int>(type), ") are not supported");
}

DType read_dtype(const File& file, const fb::Tensor& tensor) {
  const fb::TensorType type = tensor.type();
  if (file.is_circle() && type < fb::TensorType::FLOAT32) {
    const cb::TensorType own = as_circle<cb::Tensor>(tensor).type();
    if (own == cb::TensorType::UINT4) return DType::kUint4;
    if (circle::is_ggml(file, tensor)) return DType::kFloat32;
    refuse_type(cb::EnumNameTensorType(own), type);
  }
  switch (type) {
    using enum fb::TensorType;
    case FLOAT16: return DType::kFloat16;
    case BFLOAT16: return DType::kBFloat16;
    case FLOAT32: return DType::kFloat32;
    case FLOAT64: return DType::kFloat64;
    case INT4: return DType::kInt4;
    case INT8: return DType::kInt8;
    case INT16: return DType::kInt16;
    // A resource is the number of a variable. A variant is a list, whose type is that of its items once it has any.
    case RESOURCE:
    case VARIANT:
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
    default: refuse_type(fb::EnumNameTensorType(type), type);
  }
}

}  // namespace

ElementType read_scaled_element(const File& file, const fb::Tensor& tensor) {
  const DType dtype = read_dtype(file, tensor);
  const fb::QuantizationParameters* parameters = tensor.quantization();
  if (parameters == nullptr || !is_integer(dtype)) return dtype;
  if (parameters->details_type() != fb::QuantizationDetails::NONE) {
    unsupported(file.is_circle()
                    ? cb::EnumNameQuantizationDetails(as_circle<cb::QuantizationParameters>(*parameters).details_type())
                    : fb::EnumNameQuantizationDetails(parameters->details_type()),
                " is not supported");
  }
  const size_t count = length_of(parameters->scale());
  if (count == 0 || (count == 1 && parameters->scale()->Get(0) == 0)) return dtype;
  charge_for_copy(count);
  Quantization quantization{{parameters->scale()->begin(), parameters->scale()->end()},
                            {},
                            static_cast<size_t>(parameters->quantized_dimension())};
  for (const int64_t zero_point : ints_of(parameters->zero_point()))
    quantization.zero_points.push_back(static_cast<int32_t>(std::clamp<int64_t>(zero_point, INT32_MIN, INT32_MAX)));
  // Zero points that are all equal may be stored once.
  if (quantization.zero_points.size() == 1) quantization.zero_points.resize(count, quantization.zero_points[0]);
  // A pruned channel may have the scale 0. The smallest float32 gives the same zeros, and can be divided by.
  std::ranges::replace(quantization.scales, 0.F, std::numeric_limits<float>::min());
  return {dtype, quantization};
}

const fb::BlockwiseQuantization* blocks_of(const File& file, const fb::Tensor& tensor) {
  if (tensor.quantization() == nullptr) return nullptr;
  if (!file.is_circle()) return tensor.quantization()->details_as_BlockwiseQuantization();
  // Circle's table has another tag, and the same fields except for the last.
  return reinterpret_cast<const fb::BlockwiseQuantization*>(
      as_circle<cb::Tensor>(tensor).quantization()->details_as_BlockwiseQuantization());
}

TensorType read_stored_type(const File& file, const fb::Tensor& tensor) {
  return {read_dtype(file, tensor), ints_of(tensor.shape())};
}

TensorType read_type(const File& file, const fb::Tensor& tensor) {
  TensorType type = read_stored_type(file, tensor);
  if (blocks_of(file, tensor) != nullptr) {
    type.element = DType::kFloat32;
  } else if (size_of(type.dtype()) <= 2) {
    type.element = read_scaled_element(file, tensor);
  }
  return type;
}

}  // namespace tensorlane::tflite
