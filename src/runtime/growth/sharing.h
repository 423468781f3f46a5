#pragma once

#include "runtime/growth/family.h"

namespace tensorlane {

// Computes once what several nodes of a family compute alike, as each layer of a decoder may its mask and its
// positions.
void share_equal_nodes(Probes<Graph>& graphs);

}  // namespace tensorlane
