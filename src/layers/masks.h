// A mask is added to attention's scores, which are [batch, heads, queries, keys]. It has four axes, and broadcasts.
#pragma once

#include "graph/builder.h"

namespace tensorlane::layers {

Value causal_mask(Builder& b, int64_t length);
// `keep` is [batch, keys], with 0 for padding.
Value padding_mask(Builder& b, Value keep);
// `lengths` has the number of keys in each item, before its padding.
Value lengths_mask(Builder& b, Value lengths, int64_t length);

// These two take [queries, keys], [batch, queries, keys], or all four axes.
Value allowing_mask(Builder& b, Value allowed);
Value additive_mask(Builder& b, Value bias);

// Returns the value if it is a mask, and throws otherwise.
Value require_mask(Value mask);

}  // namespace tensorlane::layers
