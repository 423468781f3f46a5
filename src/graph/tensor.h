// A tensor's data, and its elements as the two types that plain kernels compute with.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "graph/quantization.h"
#include "graph/tensor_type.h"

namespace tensorlane {

struct Tensor {
  TensorType type;
  Bytes bytes;

  static Tensor uninitialized(const TensorType& type) { return {type, Bytes::uninitialized(type.byte_size())}; }
  // Every element means 0, which in a quantized tensor is its zero point.
  static Tensor zeros(const TensorType& type);
  // Makes a scalar. Every type can hold the value 0.
  static Tensor filled(const ElementType& element, double value);
  static Tensor of_reals(const TensorType& type, std::span<const double> values);
  static Tensor of_integers(const TensorType& type, std::span<const int64_t> values);

  const Shape& shape() const { return type.shape; }
  DType dtype() const { return type.dtype(); }
  size_t count() const { return type.count(); }
  // This is false for an omitted operand, and for a tensor of which only the type is known.
  explicit operator bool() const { return static_cast<bool>(bytes); }
};

using Tensors = std::span<const Tensor>;
using Reals = std::vector<double>;

// Reads the numbers that the elements stand for, so quantized ones are dequantized.
Reals read_reals(const Tensor& tensor);
// Reads the elements less their zero points, but not scaled.
Reals read_centered(const Tensor& tensor);
// Does the same as integers, for a tensor with one zero point.
Ints read_steps(const Tensor& tensor);
// Reads the elements as they are stored. A uint64 keeps its bits.
Ints read_integers(const Tensor& tensor);

// Throws unless the tensor is one bool.
bool read_condition(const Tensor& tensor);

// Rounds to a quantized type, truncates to a plain integer, and saturates in both.
void write_reals(std::span<const double> values, const Tensor& tensor, Bounds bounds = {});
// Adds the tensor's one zero point to each value, and stores it with saturation.
void write_steps(Ints steps, const Tensor& tensor, Bounds bounds = {});
// Stores the values as they are. Those that do not fit wrap around.
void write_integers(std::span<const int64_t> values, const Tensor& tensor, Bounds bounds = {});

}  // namespace tensorlane
