#pragma once

#include <map>
#include <vector>

#include "formats/tflite/file.h"

namespace tensorlane::tflite {

struct OperatorUse {
  OperatorCode code{};
  int count = 0;
  bool supported = false;
};

// Counts the operators of these subgraphs by name.
std::map<std::string, OperatorUse> count_operators(const File& file, const std::vector<size_t>& subgraphs);

// Throws one error that names every operator of these subgraphs which has no lowering.
void require_supported_operators(const File& file, const std::vector<size_t>& subgraphs);

}  // namespace tensorlane::tflite
