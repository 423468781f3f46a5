#include "backends/webgpu/device.h"

#include <string>
#include <utility>

#include "backends/reference/reference.h"
#include "backends/webgpu/transcript.h"
#include "graph/block_quantized.h"
#include "passes/writing_out.h"

namespace tensorlane::webgpu {
namespace {

constexpr int64_t kMostNodes = 16384;

class Writer {
 public:
  void write(const Graph& graph) {
    number(graph.values.size());
    for (const ValueData& value : graph.values) {
      write({value.type, value.constant});
      const BlockQuantized* form = value.constant ? value.constant->blocks().get() : nullptr;
      number(form != nullptr && form->dtype == value.type.dtype());
      if (form == nullptr || form->dtype != value.type.dtype()) continue;
      for (const ConstantTensor* part : {&form->values, &form->scales, &form->zero_points}) write(*part);
      field(form->block);
      number(form->is_rounded);
      number(form->transposed_rows);
    }
    write(graph.inputs);
    number(graph.nodes.size());
    for (const Node& node : graph.nodes) {
      field(node.label);
      number(node.op.index());
      std::visit([&](const auto& kind) { for_each_field(kind, [&](const auto& part) { field(part); }); }, node.op);
      field(node.bounds);
      write(node.inputs);
      write(node.outputs);
    }
    write(graph.outputs);
  }

  std::string transcript;
  DevicePlan plan;

 private:
  void bytes(const void* data, size_t size) {
    for (const uint8_t byte : std::span(static_cast<const uint8_t*>(data), size)) {
      transcript += static_cast<char>('a' + byte / 16);
      transcript += static_cast<char>('a' + byte % 16);
    }
    transcript += ' ';
  }

  template <class T>
  void field(const T& part) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      bytes(&part, sizeof part);
    } else {
      bytes(part.data(), part.size() * sizeof part[0]);
    }
  }

  void number(size_t number) { field(number); }

  void write(const Values& values) {
    number(values.size());
    for (const Value value : values) number(value.id());
  }

  // A constant is named by its place in the plan, counted from 1. Only one of a single element brings its data.
  void write(const ConstantTensor& tensor) {
    const Quantization* quantization = tensor.type.element.quantization();
    field(tensor.type.shape);
    field(tensor.type.dtype());
    number(quantization != nullptr);
    if (quantization != nullptr) {
      field(quantization->scales);
      field(quantization->zero_points);
      number(quantization->axis);
      number(quantization->ties_to_even);
    }
    if (!tensor) return number(0);
    plan.constants.push_back(tensor.data);
    number(plan.constants.size());
    if (tensor.type.count() > 1) return field(tensor.data->identity());
    const Bytes data = tensor.data->bytes();
    bytes(data.data(), data.size());
  }
};

class WebgpuDevice : public Device {
 public:
  explicit WebgpuDevice(const DeviceHost& host) : consult_(host.consult) {}

  std::string_view excess_of(const Graph& graph) const override {
    int64_t nodes = 0;
    for (const Node& node : graph.nodes) nodes += std::ssize(node.inputs) / 4 + 1 + unrolled_nodes(node);
    return nodes > kMostNodes ? "WebGPU would need over 16384 operators" : "";
  }

  // The commands are the transcript, which JavaScript has the planner turn into shaders.
  DevicePlan plan(const Graph& graph) const override {
    Writer writer;
    writer.write(
        write_out(graph, reference::evaluate, [](const Node& node) { return node.as<Attention>() != nullptr; }));
    std::string obstacle = consult_(writer.transcript);
    if (!obstacle.empty()) writer.plan.obstacles.push_back(std::move(obstacle));
    writer.plan.commands = writer.transcript;
    return std::move(writer.plan);
  }

 private:
  decltype(DeviceHost::consult) consult_;
};

}  // namespace

std::unique_ptr<Device> make_device(const DeviceHost& host) { return std::make_unique<WebgpuDevice>(host); }

}  // namespace tensorlane::webgpu
