#pragma once

#include "export/tosa/obstacles.h"
#include "formats/importer.h"

namespace tensorlane::tosa {

// Lowers a whole signature to one graph, whose first inputs and outputs are the signature's.
//
// It goes on past an instruction that cannot be part of such a graph, so that all obstacles are found. The values that
// such an instruction reads become further outputs, and those that it writes become further inputs. Unless the format
// `declares_types`, their types are unknown. An instruction that reads one is then skipped too, and is listed only if
// it is refused before it reads.
Graph trace(const Importer& importer, const Signature& signature, const std::vector<Shape>& shapes, bool declares_types,
            Obstacles& obstacles);

}  // namespace tensorlane::tosa
