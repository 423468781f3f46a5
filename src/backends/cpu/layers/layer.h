// A convolution or a matrix multiplication that our own kernels compute, with the element-wise nodes that are fused
// into it.
#pragma once

#include <optional>
#include <vector>

#include "backends/cpu/kernel.h"
#include "backends/cpu/simd/tiles.h"
#include "backends/cpu/weights.h"

namespace tensorlane::cpu {

struct Extent {
  size_t height = 1;
  size_t width = 1;
  size_t channels = 0;

  size_t pixels() const { return height * width; }
};

// A WindowAxis in 32-bit integers, which are faster in wasm.
struct Slide {
  // Gives the input position at which the window of the output `position` starts.
  int32_t start(size_t position) const { return static_cast<int32_t>(position) * stride - pad; }
  int32_t extent() const { return (size - 1) * dilation + 1; }

  int32_t size = 1;
  int32_t stride = 1;
  int32_t dilation = 1;
  int32_t pad = 0;
};

// A layer as the kernels see it. A matrix counts as an image with one row of pixels.
struct Layer {
  bool is_float() const { return format == WeightFormat::kFloat; }
  bool has_blocks() const { return blocks.steps > 0; }
  // Whether the input is float32 that holds bytes less their zero point.
  bool is_centered() const;
  // Whether each result reads just the pixel at its own place.
  bool is_pointwise() const;
  // The number of inputs that one result sums, which is the GEMM's inner dimension.
  size_t depth() const { return static_cast<size_t>(down.size * across.size) * (in.channels / groups); }
  size_t input_size() const { return size_of(node->inputs[0].dtype()); }
  simd::Centering centering() const;

  // Gives the target for the whole output, stored at `data` in its tensor's layout.
  simd::Target target(std::byte* data, const float* residual_data) const;

  const Node* node = nullptr;
  WeightFormat format = WeightFormat::kNone;
  bool has_zero_points = false;
  bool depthwise = false;
  size_t batch = 1;
  size_t groups = 1;
  Extent in{};
  Extent out{};
  Slide down{};
  Slide across{};

  // The residual is added to the sums. It has a pixel for each result, or one pixel for all, and may have fewer
  // channels than the output.
  Value residual{};
  size_t residual_channels = 0;
  bool residual_repeats = false;
  // For a quantized layer, the bounds are stored values less the zero point.
  Bounds bounds{};
  simd::Activation activation = simd::Activation::kNone;
  std::vector<float> slopes{};
  // The output of the last node that was fused into the layer.
  Value output{};

  // It has no steps unless the weights stay block-quantized.
  simd::BlockLayout blocks{};
  Bytes weights{};
};

// Gives the node as a layer, or nothing if XNNPACK has the better kernel for it.
std::optional<Layer> layer_of(const Node& node);

// Whether the node is a layer that can run whatever its neighbours are.
bool is_whole_layer(const Node& node);

constexpr size_t divide_up(size_t size, size_t unit) { return (size + unit - 1) / unit; }
constexpr size_t round_up(size_t size, size_t unit) { return divide_up(size, unit) * unit; }

}  // namespace tensorlane::cpu
