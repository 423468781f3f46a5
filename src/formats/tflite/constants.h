// Reads a tensor's data, however it is stored.
#pragma once

#include "formats/tflite/file.h"
#include "graph/constant.h"
#include "graph/string_table.h"

namespace tensorlane::tflite {

// The result is empty if the file has no data for the tensor. Data that is packed, sparse or blockwise is expanded when
// it is used.
ConstantTensor read_constant(const File& file, size_t subgraph, size_t index, StringTable& strings);

}  // namespace tensorlane::tflite
