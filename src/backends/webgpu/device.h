// The part of WebGPU that is in the core. It only transcribes a graph, since every page downloads it.
#pragma once

#include <memory>

#include "backends/device.h"

namespace tensorlane::webgpu {

std::unique_ptr<Device> make_device(const DeviceHost& host);

}  // namespace tensorlane::webgpu
