#include "graph/tensor.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "base/budget.h"
#include "base/error.h"
#include "base/float16.h"

namespace tensorlane {
namespace {

// Calls `use` with the elements of a tensor that is stored as integers.
template <class Use>
void with_integers(const Tensor& tensor, Use use) {
  const Bytes& bytes = tensor.bytes;
  switch (tensor.dtype()) {
    case DType::kInt4:
    case DType::kInt8: return use(bytes.as<int8_t>());
    case DType::kInt16: return use(bytes.as<int16_t>());
    case DType::kInt32: return use(bytes.as<int32_t>());
    case DType::kInt64: return use(bytes.as<int64_t>());
    case DType::kBool:
    case DType::kUint4:
    case DType::kUint8: return use(bytes.as<uint8_t>());
    case DType::kUint16: return use(bytes.as<uint16_t>());
    case DType::kString:
    case DType::kUint32: return use(bytes.as<uint32_t>());
    case DType::kUint64: return use(bytes.as<uint64_t>());
    default: malformed("expected integers, found ", tensor.type);
  }
}

// Calls `use(first, last, channel)` for each run of elements that share a scale and a zero point.
template <class Use>
void for_each_channel_run(const TensorType& type, Use use) {
  const size_t count = type.count();
  if (!type.element.is_per_channel()) return use(0, count, 0);
  const AxisSplit split(type.shape, type.element.quantization()->axis);
  const auto length = static_cast<size_t>(split.inner);
  for (size_t first = 0; first < count; first += length) use(first, first + length, first / length % split.size);
}

template <class T>
T saturating_cast(double value) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  return value >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<T>(value);
}

void write_quantized(std::span<const double> values, const Tensor& tensor, Bounds bounds) {
  const ElementType& element = tensor.type.element;
  Ints stored(values.size());
  for_each_channel_run(tensor.type, [&](size_t first, size_t last, size_t channel) {
    const float scale = element.scale(channel);
    const double zero_point = element.zero_point(channel);
    for (size_t i = first; i < last; ++i) {
      stored[i] = saturating_cast<int64_t>(element.round(static_cast<float>(values[i]) / scale) + zero_point);
    }
  });
  const auto [min, max] = stored_range(element, bounds);
  for (int64_t& value : stored) value = std::clamp(value, min, max);
  write_integers(stored, tensor);
}

}  // namespace

Tensor Tensor::zeros(const TensorType& type) {
  if (!type.element.is_quantized()) return {type, Bytes::zeroed(type.byte_size())};
  charge_work(static_cast<double>(type.byte_size()));
  return of_reals(type, Reals(type.count()));
}

bool read_condition(const Tensor& tensor) {
  if (tensor.dtype() != DType::kBool) malformed("a condition cannot be ", tensor.type);
  if (tensor.count() != 1) invalid("a condition cannot be ", tensor.type);
  return tensor.bytes.as<uint8_t>()[0] != 0;
}

Tensor Tensor::filled(const ElementType& element, double value) {
  return value == 0 && !std::signbit(value) ? zeros({element, {}}) : of_reals({element, {}}, {&value, 1});
}

Tensor Tensor::of_reals(const TensorType& type, std::span<const double> values) {
  Tensor tensor = uninitialized(type);
  write_reals(values, tensor);
  return tensor;
}

Tensor Tensor::of_integers(const TensorType& type, std::span<const int64_t> values) {
  Tensor tensor = uninitialized(type);
  write_integers(values, tensor);
  return tensor;
}

Reals read_centered(const Tensor& tensor) {
  charge_work(2 * static_cast<double>(tensor.count()));
  Reals values(tensor.count());
  const auto copy = [&](auto stored) { std::copy(stored.begin(), stored.end(), values.begin()); };
  switch (tensor.dtype()) {
    case DType::kFloat16: std::ranges::transform(tensor.bytes.as<Float16>(), values.begin(), &Float16::widen); break;
    case DType::kBFloat16: std::ranges::transform(tensor.bytes.as<BFloat16>(), values.begin(), &BFloat16::widen); break;
    case DType::kFloat32: copy(tensor.bytes.as<float>()); break;
    case DType::kFloat64: copy(tensor.bytes.as<double>()); break;
    default: with_integers(tensor, copy);
  }
  if (!tensor.type.element.is_quantized()) return values;
  for_each_channel_run(tensor.type, [&](size_t first, size_t last, size_t channel) {
    const double zero_point = tensor.type.element.zero_point(channel);
    for (size_t i = first; i < last; ++i) values[i] -= zero_point;
  });
  return values;
}

Reals read_reals(const Tensor& tensor) {
  Reals values = read_centered(tensor);
  if (!tensor.type.element.is_quantized()) return values;
  for_each_channel_run(tensor.type, [&](size_t first, size_t last, size_t channel) {
    const double scale = tensor.type.element.scale(channel);
    for (size_t i = first; i < last; ++i) values[i] *= scale;
  });
  return values;
}

Ints read_integers(const Tensor& tensor) {
  charge_work(2 * static_cast<double>(tensor.count()));
  Ints values(tensor.count());
  with_integers(tensor, [&](auto stored) { std::copy(stored.begin(), stored.end(), values.begin()); });
  return values;
}

Ints read_steps(const Tensor& tensor) {
  Ints values = read_integers(tensor);
  const int32_t zero_point = tensor.type.element.zero_point();
  for (int64_t& value : values) value -= zero_point;
  return values;
}

void write_reals(std::span<const double> values, const Tensor& tensor, Bounds bounds) {
  if (values.size() != tensor.count()) invalid(values.size(), " values cannot fill ", tensor.type);
  if (tensor.type.element.is_quantized()) return write_quantized(values, tensor, bounds);
  const auto fill = [&](auto stored, auto narrow) {
    for (size_t i = 0; i < values.size(); ++i)
      stored[i] = narrow(std::clamp<double>(values[i], bounds.min, bounds.max));
  };
  const Bytes& bytes = tensor.bytes;
  switch (tensor.dtype()) {
    case DType::kFloat16: return fill(bytes.as<Float16>(), Float16::nearest);
    case DType::kBFloat16: return fill(bytes.as<BFloat16>(), BFloat16::nearest);
    case DType::kFloat32: return fill(bytes.as<float>(), [](double x) { return static_cast<float>(x); });
    case DType::kFloat64: return fill(bytes.as<double>(), [](double x) { return x; });
    case DType::kBool: return fill(bytes.as<uint8_t>(), [](double x) { return x != 0; });
    case DType::kInt4:
      return fill(bytes.as<int8_t>(), [](double x) { return saturating_cast<int8_t>(std::clamp(x, -8., 7.)); });
    case DType::kUint4:
      return fill(bytes.as<uint8_t>(), [](double x) { return saturating_cast<uint8_t>(std::min(x, 15.)); });
    default: with_integers(tensor, [&]<class T>(std::span<T> stored) { fill(stored, saturating_cast<T>); });
  }
}

void write_steps(Ints steps, const Tensor& tensor, Bounds bounds) {
  const auto [min, max] = stored_range(tensor.type.element, bounds);
  const int32_t zero_point = tensor.type.element.zero_point();
  for (int64_t& value : steps) value = std::clamp(value + zero_point, min, max);
  write_integers(steps, tensor);
}

void write_integers(std::span<const int64_t> values, const Tensor& tensor, Bounds bounds) {
  if (values.size() != tensor.count()) invalid(values.size(), " values cannot fill ", tensor.type);
  const auto [min, max] = bounds.is_open() ? range_of(DType::kInt64) : stored_range(tensor.type.element, bounds);
  with_integers(tensor, [&]<class T>(std::span<T> stored) {
    for (size_t i = 0; i < values.size(); ++i) stored[i] = static_cast<T>(std::clamp(values[i], min, max));
  });
}

}  // namespace tensorlane
