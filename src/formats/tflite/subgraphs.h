#pragma once

#include <vector>

#include "formats/tflite/file.h"

namespace tensorlane::tflite {

struct Reach {
  // The subgraphs that a run can reach. Others, such as those that validate a model, may hold anything.
  std::vector<size_t> subgraphs;
  // The subgraphs among them that CALL_ONCE runs.
  std::vector<size_t> initializers;
};

Reach find_reach(const File& file);

}  // namespace tensorlane::tflite
