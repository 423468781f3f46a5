// Checks a stage's results against those of another backend, on the same inputs.
#pragma once

#include "base/json.h"
#include "runtime/stage_task.h"

namespace tensorlane {

// Both give the first element that departs, as `Departure` in js/types.ts without its operator, or null.

// Allows for the rounding of one operator.
Json compare_with_reference(StageTask& task);
// Allows for the rounding of a whole network.
Json compare_with_cpu(StageTask& task);

}  // namespace tensorlane
