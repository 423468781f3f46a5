#pragma once

#include <string_view>

#include "backends/webgpu/planner/adapter.h"
#include "base/json.h"

namespace tensorlane::webgpu {

// Turns a transcript into the `Plan` of js/devices/webgpu/runtime/plan.ts. If it cannot, the error names the operator
// and says why.
Json make_plan(std::string_view transcript, const Adapter& adapter);

}  // namespace tensorlane::webgpu
