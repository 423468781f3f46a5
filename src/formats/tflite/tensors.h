// Reads a tensor's declaration. Its shape can be trusted only if it is a constant, a variable or an input.
#pragma once

#include "formats/tflite/file.h"
#include "graph/tensor_type.h"

namespace tensorlane::tflite {

// Gives the type that the tensor has in the graph. Blockwise and GGML weights are float32. Integers of more than 16
// bits are unquantized, as most of LiteRT's kernels take them, since the scales of a bias follow from its operator's
// other inputs.
TensorType read_type(const File& file, const fb::Tensor& tensor);

// Gives the type as it is stored, without any scales.
TensorType read_stored_type(const File& file, const fb::Tensor& tensor);
// Gives the element type with its scales, however wide the integers are.
ElementType read_scaled_element(const File& file, const fb::Tensor& tensor);

// Gives null unless the tensor has blockwise quantization.
const fb::BlockwiseQuantization* blocks_of(const File& file, const fb::Tensor& tensor);

}  // namespace tensorlane::tflite
