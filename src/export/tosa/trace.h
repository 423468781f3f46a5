#pragma once

#include "export/tosa/obstacles.h"
#include "formats/importer.h"

namespace tensorlane::tosa {

// Lowers a whole signature to one graph, whose first inputs and outputs are the signature's.
//
// It goes on past an instruction that cannot be part of such a graph, so that all obstacles are found. The values that
// such an instruction reads become further outputs, and those that it writes become further inputs.
Graph trace(const Importer& importer, const Signature& signature, const std::vector<Shape>& shapes,
            Obstacles& obstacles);

}  // namespace tensorlane::tosa
