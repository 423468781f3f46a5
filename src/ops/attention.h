// Scaled dot-product attention.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

// What becomes of a share of the softmax that is NaN, as all are for a query that may see no key.
enum class NanShares : uint8_t { kKept, kZero };

// Builds an Attention node, whose struct describes the operands. The mask may be omitted, and the definition is filled
// in.
Value attention(Builder& b, Value queries, Value keys, Value values, Value mask, Attention options,
                NanShares nans = NanShares::kKept);

// A node's definition tells which it was built with.
NanShares nan_shares_of(const Attention& options);

}  // namespace tensorlane
