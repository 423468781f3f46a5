#pragma once

#include <vector>

#include "formats/tflite/file.h"

namespace tensorlane::tflite {

// Throws one error that names every operator of these subgraphs which has no lowering.
void require_supported_operators(const File& file, const std::vector<size_t>& subgraphs);

}  // namespace tensorlane::tflite
