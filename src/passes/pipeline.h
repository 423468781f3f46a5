// The passes that every stage goes through between lowering and compiling, whatever its format and its backend.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// Finishes the builder's graph and improves it. An exact builder's graph stays as it was built.
Graph optimize(Builder&& b, Values outputs);

// The same, for a graph that is not exact. `forms` are the `quantized_forms` of the builder that made it.
Graph optimize(Graph graph, std::span<const ConstantTensor> forms, Evaluator evaluator);

}  // namespace tensorlane
