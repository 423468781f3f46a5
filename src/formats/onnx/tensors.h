// ONNX's element types, and the tensors that a file stores.
#pragma once

#include "formats/format.h"
#include "formats/onnx/proto.h"

namespace tensorlane::onnx {

// Takes a number of `TensorProto.DataType`, and refuses by name a type that the graph lacks.
DType dtype_of(int64_t data_type);

// Gives where an external tensor ends in its file, or 0 if it has a fault that reading it will report.
double external_end_of(const proto::Tensor& tensor);

// Reads a file's tensors. Large ones stay where they lie.
class TensorReader {
 public:
  TensorReader(const Bytes& file, const ExternalData& external, StringTable& strings)
      : file_(file), external_(external), strings_(strings) {}

  ConstantTensor read(const proto::Tensor& tensor) const;
  // Reads the value of a `Constant` node, or any attribute that holds a tensor.
  ConstantTensor read(const proto::Attribute& attribute) const;

 private:
  ConstantTensor read_dense(const proto::Tensor& tensor) const;
  Bytes read_external(const proto::Tensor& tensor, size_t size) const;
  Tensor intern(const proto::Names& strings, const Shape& shape) const;

  const Bytes& file_;
  const ExternalData& external_;
  StringTable& strings_;
};

}  // namespace tensorlane::onnx
