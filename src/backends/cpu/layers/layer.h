// A convolution or a matrix product that our own kernels compute, with the element-wise nodes after it that they take
// in.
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

// A WindowAxis, in the machine's own integers.
struct Slide {
  // Where the window at `position` starts.
  int32_t start(size_t position) const { return static_cast<int32_t>(position) * stride - pad; }
  int32_t extent() const { return (size - 1) * dilation + 1; }

  int32_t size = 1;
  int32_t stride = 1;
  int32_t dilation = 1;
  int32_t pad = 0;
};

// A matrix is one row of pixels.
struct Layer {
  bool is_float() const { return format == WeightFormat::kFloat; }
  // Whether each result reads just the pixel at its own place.
  bool is_pointwise() const;
  // The inputs of one result.
  size_t depth() const { return static_cast<size_t>(down.size * across.size) * (in.channels / groups); }
  size_t input_size() const { return size_of(node->inputs[0].dtype()); }
  simd::Centering centering() const;

  // For the whole of the output, were it stored at `data` as its tensor is.
  simd::Target target(std::byte* data, const float* residual_data) const;

  const Node* node = nullptr;
  WeightFormat format = WeightFormat::kNone;
  bool depthwise = false;
  size_t batch = 1;
  size_t groups = 1;
  Extent in{};
  Extent out{};
  Slide down{};
  Slide across{};

  // Added to the sums: a pixel for each result, or one for all. It may have fewer channels than they do.
  Value residual{};
  size_t residual_channels = 0;
  bool residual_repeats = false;
  // A quantized layer's are stored values, less the zero point.
  Bounds bounds{};
  simd::Activation activation = simd::Activation::kNone;
  std::vector<float> slopes{};
  // Of the last node that it took in.
  Value output{};

  Bytes weights{};
};

// Declines a node for which XNNPACK has the better kernel.
std::optional<Layer> layer_of(const Node& node);

constexpr size_t divide_up(size_t size, size_t unit) { return (size + unit - 1) / unit; }
constexpr size_t round_up(size_t size, size_t unit) { return divide_up(size, unit) * unit; }

}  // namespace tensorlane::cpu
