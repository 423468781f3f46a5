// Reads a tensor's declaration and its data.
#pragma once

#include "formats/tflite/file.h"
#include "graph/constant.h"

namespace tensorlane::tflite {

// The shape is the one that the file stores. Only that of a constant or an input can be trusted.
TensorType read_type(const fb::Tensor& tensor);

// Empty if the file has no data for the tensor.
ConstantTensor read_constant(const File& file, const fb::Tensor& tensor, const TensorType& type);

}  // namespace tensorlane::tflite
