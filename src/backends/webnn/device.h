#pragma once

#include "backends/device.h"

namespace tensorlane::webnn {

// js/devices/webnn/limits.ts answers for the limits.
std::unique_ptr<Device> make_device(const DeviceHost& host);

}  // namespace tensorlane::webnn
