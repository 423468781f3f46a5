// Decides which nodes of a stage a device takes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "backends/device.h"
#include "passes/partition.h"

namespace tensorlane {

struct Placement {
  struct Entry {
    Part part;
    // A part for the CPU is compiled when it first runs.
    std::unique_ptr<Executable> executable{};
  };

  // They are in the order in which they run. There are none if the device can take nothing.
  std::vector<Entry> entries;
  // One line for each operator that keeps the device from taking the whole graph.
  std::vector<std::string> obstacles;
};

// Fills `plans` with one for each segment.
Placement place(const Graph& graph, const Device& device, std::vector<DevicePlan>& plans);

}  // namespace tensorlane
