// Says what XNNPACK can be given. It computes sizes and positions in 32 bits, and does not check that they fit, so it
// would allocate too little and write past the end. Sizes here are doubles, since their products can exceed 64 bits
// too.
#pragma once

#include "graph/graph.h"

namespace tensorlane::cpu {

bool can_allocate(double bytes);

// Whether positions within the input fit, once it is padded.
bool can_address(const Window& window, Value image);

// Whether an indirection buffer of this many pointers fits. XNNPACK keeps one for each tap of each window of an image.
bool can_point_to(double taps);

}  // namespace tensorlane::cpu
