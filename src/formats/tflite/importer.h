#pragma once

#include <memory>

#include "base/bytes.h"
#include "graph/importer.h"

namespace tensorlane::tflite {

// Keeps `bytes`: the weights are used where they lie.
std::unique_ptr<Importer> make_importer(Bytes bytes);

// What can be told of a model that may not run.
struct Survey {
  // Only its signatures and metadata. It has no signatures if their types are not supported.
  Program program;
  // As `OperatorInfo[]` in js/types.ts.
  Json operators = Json::array();
};

Survey survey(Bytes bytes);

}  // namespace tensorlane::tflite
