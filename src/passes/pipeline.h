// The passes that every stage goes through between lowering and compiling, whatever its format and its backend.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Finishes the builder's graph and improves it. An exact builder's graph stays as it was built.
Graph optimize(Builder&& b, Values outputs);

}  // namespace tensorlane
