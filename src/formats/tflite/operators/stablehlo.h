// What StableHLO's operators share.
#pragma once

#include <optional>

#include "formats/tflite/operator.h"

namespace tensorlane::tflite {

// Finds how a subgraph combines two scalars like the operator's first input, without running it. It gives nothing for
// one that returns its second argument, and throws for one that is no single sum, product or extreme of the two.
std::optional<ReduceOp> read_reduction(const Operator& op, int32_t subgraph);

// Reads an option that has `count` numbers. It throws if it has another number of them, unless it is absent and there
// is a default for each.
Ints read_sizes(const flatbuffers::Vector<int64_t>* option, size_t count, std::optional<int64_t> otherwise = {});

}  // namespace tensorlane::tflite
