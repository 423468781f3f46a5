#pragma once

#include <optional>

#include "layers/weights.h"

namespace tensorlane::layers {

struct Rotary {
  // Whether neighbours make a pair, as in GPT-J. Otherwise each of the first half goes with one of the second.
  bool is_interleaved;
  double base;
  // The position of the first token.
  int64_t offset;
};

// Turns the pairs of [..., tokens, features] by angles that grow with the position.
Value rotate(Builder& b, Value x, const Rotary& rotary);

struct Attention {
  int64_t heads;
  // It may be omitted.
  Value mask;
  std::optional<Rotary> rotary;
};

// Scaled dot-product attention, of projections that are [batch, tokens, features].
Value attend(Builder& b, Value queries, Value keys, Value values, const Attention& attention);

// This includes the projections before and after the attention.
Value self_attention(Builder& b, Value x, const Weights& w, const Attention& attention);

}  // namespace tensorlane::layers
