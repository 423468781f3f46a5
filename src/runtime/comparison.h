#pragma once

#include "base/json.h"
#include "runtime/call.h"

namespace tensorlane {

// Checks what some backend made of the call's next stage against the reference kernels, on the same inputs.
// Gives the first tensor that departs, as `Departure` in js/types.ts without its operator, or null.
Json compare_with_reference(const Model& model, Call& call, Tensors outputs);

}  // namespace tensorlane
