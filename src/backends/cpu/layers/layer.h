// A convolution or a matrix multiplication that our own kernels compute, with the element-wise nodes that are fused
// into it.
#pragma once

#include <optional>
#include <vector>

#include "backends/cpu/kernel.h"
#include "backends/cpu/layers/weights.h"
#include "backends/cpu/simd/stored.h"
#include "backends/cpu/simd/tiles.h"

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

// A product's weights as the file has them.
struct StoredWeights {
  enum Part : uint8_t { kValues, kScales, kZeroPoints, kBiases };

  // Its addresses are set from the parts on each run.
  simd::StoredMatrix matrix;
  std::array<Bytes, 4> parts;
  // Whether only a few rows read them, and no gather: see halving.h.
  bool may_be_halved = false;
};

// A layer as the kernels see it. A matrix counts as an image with one row of pixels. The windows of a transposed
// convolution slide over its output.
struct Layer {
  bool is_float() const { return format == WeightFormat::kFloat; }
  bool is_dynamic() const { return format == WeightFormat::kDynamic; }
  bool has_blocks() const { return blocks.steps > 0; }
  // Whether each row of the GEMM is just the pixel at its own place.
  bool is_pointwise() const;
  // The GEMM's inner dimension, in elements and in steps of 32 bits, and its columns in all the groups.
  size_t depth() const { return transposed ? in.channels : taps() * (in.channels / groups); }
  size_t steps() const { return (depth() * size_of(row_format()) + 3) / 4; }
  size_t columns() const { return transposed ? taps() * out.channels : out.channels; }
  size_t taps() const { return static_cast<size_t>(down.size) * across.size; }
  size_t input_size() const { return size_of(node->inputs[0].dtype()); }

  // These four say how the GEMM's rows are stored. Only bytes keep the zero point of a quantized input.
  simd::Format row_format() const;
  bool reads_signed() const;
  simd::Centering centering() const;
  int32_t row_zero_point() const;

  // Gives the target for the whole output, stored at `data` in its tensor's layout, or where a run has it.
  simd::Target target(std::byte* data, const float* residual_data) const;
  simd::Target target(const Buffers& buffers) const;

  const Node* node = nullptr;
  WeightFormat format = WeightFormat::kNone;
  simd::WeightType type = simd::WeightType::kFloat;
  // Weights of bytes may be unable to lose their zero point. Each row's sum times this is then added to its results.
  int32_t offset_factor = 0;
  bool depthwise = false;
  bool transposed = false;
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
  // If most of the weights are 0, this lists the others.
  Bytes sparse{};
  // If it has these, nothing is packed.
  std::optional<StoredWeights> stored{};
};

// Gives the node as a layer with constant weights, or nothing if it is none that the kernels can take.
std::optional<Layer> layer_of(const Node& node);
// Gives the same for a matrix product whose right operand cannot be packed beforehand.
std::optional<Layer> varying_layer_of(const Node& node);

// Throws if the product is more than the bytes that a tensor may have.
size_t checked_product(size_t count, size_t size);

constexpr size_t divide_up(size_t size, size_t unit) { return (size + unit - 1) / unit; }
constexpr size_t round_up(size_t size, size_t unit) { return divide_up(size, unit) * unit; }

}  // namespace tensorlane::cpu
