// Reads a file's metadata. None of this needs the model to be one that can run.
#pragma once

#include "base/json.h"
#include "formats/importer.h"
#include "formats/tflite/file.h"

namespace tensorlane::tflite {

// Fills in the notes of the signatures' ports, and returns the metadata of the whole model, or null. Throws if the
// metadata is damaged.
Json read_metadata(const File& file, std::vector<Signature>& signatures);

}  // namespace tensorlane::tflite
