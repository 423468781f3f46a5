// What a file says about its model. None of it needs the model to be one that can run.
#pragma once

#include "base/json.h"
#include "formats/importer.h"
#include "formats/tflite/file.h"

namespace tensorlane::tflite {

// Fills in the notes of the signatures' ports. Returns what is said of the whole model, or null. Throws if it is
// damaged.
Json read_metadata(const File& file, std::vector<Signature>& signatures);

}  // namespace tensorlane::tflite
