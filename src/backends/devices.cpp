// The table of devices.
#include <array>

#include "backends/device.h"
#include "backends/webgpu/device.h"
#include "backends/webnn/device.h"
#include "base/error.h"

namespace tensorlane {
namespace {

struct DeviceEntry {
  std::string_view name;
  std::unique_ptr<Device> (*make)(const DeviceHost& host);
};

constexpr auto kDevices = std::to_array<DeviceEntry>({
    {"webnn", webnn::make_device},
    {"webgpu", webgpu::make_device},
});

}  // namespace

std::unique_ptr<Device> make_device(std::string_view name, const DeviceHost& host) {
  for (const DeviceEntry& device : kDevices) {
    if (device.name == name) return device.make(host);
  }
  fail(ErrorCode::kBackendFailed, "There is no device ", quote(name));
}

}  // namespace tensorlane
