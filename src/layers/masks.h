// A mask is added to attention's scores, which are [batch, heads, queries, keys]. It has four axes, and broadcasts.
#pragma once

#include "graph/builder.h"

namespace tensorlane::layers {

Value causal_mask(Builder& b, int64_t length);
// From [batch, keys], with 0 for padding.
Value padding_mask(Builder& b, Value keep);
// From the number of keys that each item has, before its padding.
Value lengths_mask(Builder& b, Value lengths, int64_t length);

// These two take [queries, keys], [batch, queries, keys], or all four axes.
Value allowing_mask(Builder& b, Value allowed);
Value additive_mask(Builder& b, Value bias);

// Returns it, if it is one.
Value require_mask(Value mask);

}  // namespace tensorlane::layers
