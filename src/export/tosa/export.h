// Writes a model as a TOSA 1.0 flatbuffer.
#pragma once

#include <vector>

#include "export/tosa/obstacles.h"
#include "export/tosa/writer.h"
#include "formats/importer.h"

namespace tensorlane::tosa {

struct Export {
  Obstacles obstacles;
  // The file, which is empty if there is any obstacle.
  flatbuffers::DetachedBuffer file;
};

// `shapes` has a shape for each input of the signature. `declares_types` is that of the model's `Format`.
Export export_signature(const Importer& importer, const Signature& signature, const std::vector<Shape>& shapes,
                        bool declares_types);

}  // namespace tensorlane::tosa
