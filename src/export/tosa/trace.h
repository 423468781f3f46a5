#pragma once

#include "export/tosa/obstacles.h"
#include "formats/importer.h"

namespace tensorlane::tosa {

// Lowers a whole signature to one graph, whose first inputs and outputs are the signature's.
//
// It goes on past an instruction that cannot be part of such a graph, so that all obstacles are found. What that
// instruction reads becomes further outputs, and what it writes further inputs.
Graph trace(const Importer& importer, const Signature& signature, const std::vector<Shape>& shapes,
            Obstacles& obstacles);

}  // namespace tensorlane::tosa
