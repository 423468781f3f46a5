#pragma once

#include <memory>

#include "base/bytes.h"
#include "formats/importer.h"

namespace tensorlane::tflite {

// When operators that are not supported are refused: all together as the file is opened, or each as it is lowered.
enum class Refusal : uint8_t { kAtOnce, kWhenLowered };

// Keeps `bytes`: the weights are used where they lie.
std::unique_ptr<Importer> make_importer(Bytes bytes, Refusal refusal = Refusal::kAtOnce);

// What can be told of a model that may not run.
struct Survey {
  // Only its signatures and metadata. It has no signatures if their types are not supported.
  Program program;
  // As `OperatorInfo[]` in js/types.ts.
  Json operators = Json::array();
};

Survey survey(Bytes bytes);

}  // namespace tensorlane::tflite
