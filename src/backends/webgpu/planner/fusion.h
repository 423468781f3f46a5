#pragma once

#include "backends/webgpu/planner/schedule.h"

namespace tensorlane::webgpu {

// Groups the nodes of a legalized stage into as few kernels as pays, within the adapter's number of storage buffers.
Schedule fuse(const Stage& stage, const Adapter& adapter);

}  // namespace tensorlane::webgpu
