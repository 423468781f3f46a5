#pragma once

#include <memory>

#include "base/bytes.h"
#include "graph/importer.h"

namespace tensorlane::tflite {

// Keeps `bytes`: the weights are used where they lie.
std::unique_ptr<Importer> make_importer(Bytes bytes);

}  // namespace tensorlane::tflite
