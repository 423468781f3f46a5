// A device is an accelerator that only JavaScript can reach. C++ plans its work, and js/devices replays the plan.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "graph/builder.h"

namespace tensorlane {

// What a device must do to compute one graph.
struct DevicePlan {
  // The device's folder in js/devices defines their form. They are complete only if there are no obstacles.
  Json commands;
  // The data that the commands refer to by index.
  std::vector<std::shared_ptr<const Constant>> constants;
  // One line for each operator of the model that the device cannot run.
  std::vector<std::string> obstacles;
};

class Device {
 public:
  virtual ~Device() = default;
  // Says why even planning the graph would cost too much, or gives nothing. It must be quick.
  virtual std::string_view excess_of(const Graph& graph) const = 0;
  // The device supports a node if the plan for that node alone has no obstacles.
  virtual DevicePlan plan(const Graph& graph) const = 0;
};

// The device's half in JavaScript. The two halves agree on what may be asked.
struct DeviceHost {
  std::function<double(std::string_view name)> limit;
  // Asks a question whose answer is a text.
  std::function<std::string(std::string_view question)> consult{};
};

// `name` is the one in js/devices/index.ts.
std::unique_ptr<Device> make_device(std::string_view name, const DeviceHost& host);

}  // namespace tensorlane
