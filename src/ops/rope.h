// Rotary position embeddings.
#pragma once

#include "graph/builder.h"

namespace tensorlane {

enum class Pairing : uint8_t {
  kHalves,       // Each feature of the first half goes with one of the second, as in GPT-NeoX.
  kInterleaved,  // Neighbours make a pair, as in GPT-J.
};

// Turns the pairs of the last axis. The tables are as wide as `x`, and broadcast over its other axes.
Value rope(Builder& b, Value x, Value cosines, Value sines, Pairing pairing);

}  // namespace tensorlane
