#pragma once

#include <vector>

#include "formats/importer.h"
#include "formats/tflite/file.h"

namespace tensorlane::tflite {

// A file without signatures gets one for its first subgraph, with the tensors' own names.
std::vector<Signature> read_signatures(const File& file);

}  // namespace tensorlane::tflite
