#include "backends/webnn/device.h"

#include "backends/reference/reference.h"
#include "backends/webnn/budget.h"
#include "backends/webnn/plan.h"

namespace tensorlane::webnn {
namespace {

class WebnnDevice : public Device, private Limits {
 public:
  explicit WebnnDevice(const DeviceHost& host) : limits_(host.limit) {
    prefers_channels_first = limits_("prefersChannelsFirst") != 0;
    max_tensor_bytes = limits_("maxTensorByteLength");
  }

  std::string_view excess_of(const Graph& graph) const override { return webnn::excess_of(graph); }
  DevicePlan plan(const Graph& graph) const override { return make_plan(graph, *this, reference::evaluate); }

 private:
  bool accepts(std::string_view method, std::string_view operand, std::string_view data_type,
               size_t rank) const override {
    return limits_(text(method, " ", operand, " ", data_type, " ", rank)) != 0;
  }

  decltype(DeviceHost::limit) limits_;
};

}  // namespace

std::unique_ptr<Device> make_device(const DeviceHost& host) { return std::make_unique<WebnnDevice>(host); }

}  // namespace tensorlane::webnn
