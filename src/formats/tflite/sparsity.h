#pragma once

#include "formats/tflite/file.h"
#include "graph/tensor_type.h"

namespace tensorlane::tflite {

// Puts a sparse tensor's stored values in their places, with zero bytes between them.
Bytes densify(const fb::SparsityParameters& sparsity, const Bytes& values, const TensorType& type);

}  // namespace tensorlane::tflite
