#include "backends/cpu/layers/layer.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/layers/blocks.h"
#include "backends/cpu/layers/fused_depthwise.h"
#include "graph/builder.h"

namespace tensorlane::cpu {
namespace {

// These limit what a thread holds for one row: the inputs of a window, and the pixels under a depthwise filter.
constexpr int64_t kMaxDepth = 1 << 18;
constexpr int64_t kMaxRing = 1 << 22;
// Within this span, positions in the padded input fit in 32 bits.
constexpr int64_t kMaxSpan = 1 << 28;

Extent extent_of(Value image) {
  return {static_cast<size_t>(image.dim(1)), static_cast<size_t>(image.dim(2)), static_cast<size_t>(image.dim(3))};
}

std::optional<Slide> slide_of(const WindowAxis& axis, int64_t input) {
  if (std::max({axis.stride, axis.dilation, input + axis.pad_before + axis.pad_after}) > kMaxSpan) return std::nullopt;
  return Slide{static_cast<int32_t>(axis.size), static_cast<int32_t>(axis.stride), static_cast<int32_t>(axis.dilation),
               static_cast<int32_t>(axis.pad_before)};
}

bool suits_fused_depthwise(const Layer& layer) {
  const auto& [down, across] = std::pair(layer.down, layer.across);
  const auto row =
      static_cast<int64_t>(std::max(layer.in.width + across.pad, 2 * layer.out.width + across.extent()) + 16);
  return layer.groups == layer.in.channels && layer.out.channels == layer.in.channels && layer.in.channels >= 4 &&
         across.stride <= 2 && std::cmp_less_equal(down.size, kMaxFilterRows) && down.dilation == 1 &&
         row * down.size * static_cast<int64_t>(round_up(layer.in.channels, simd::kSlice)) <= kMaxRing;
}

bool suits_gemm(const Layer& layer) {
  const WeightFormat other = weight_format(*layer.node);
  const bool bytes = other == WeightFormat::kInt8 || other == WeightFormat::kDynamic;
  const bool fills_panels = layer.out.channels / layer.groups > 2 ||
                            ((layer.is_float() || other == WeightFormat::kNone) && layer.groups == 1);
  return fills_panels && layer.depth() <= kMaxDepth && !(bytes && simd::has_byte_products());
}

// A requantization factor beyond float32's range would turn a sum of 0 into a NaN. A depthwise filter scales each
// product separately, so a large factor would magnify their rounding errors to whole quantization steps.
bool has_usable_scales(const Layer& layer) {
  const Node& node = *layer.node;
  const double limit = layer.depthwise ? 0x1p8 : 0x1p60;
  const Quantization* weights = node.inputs[1].element().quantization();
  return weights == nullptr || std::ranges::all_of(weights->scales, [&](float scale) {
           return double{scale} * node.inputs[0].element().scale() / node.output().element().scale() < limit;
         });
}

}  // namespace

bool Layer::is_pointwise() const {
  return down.size == 1 && across.size == 1 && down.stride == 1 && across.stride == 1 && in.pixels() == out.pixels();
}

bool Layer::is_centered() const { return dynamic_range_of(node->op) == DynamicRange::kCentered; }

simd::Centering Layer::centering() const {
  const ElementType& element = node->inputs[0].element();
  const uint8_t flip = element.dtype() == DType::kInt8 ? 0x80 : 0;
  return {flip, static_cast<uint8_t>(element.zero_point() + flip), is_centered()};
}

simd::Target Layer::target(std::byte* data, const float* residual_data) const {
  const simd::Format stored = output.dtype() == DType::kFloat32 ? simd::Format::kFloat : simd::Format::kByte;
  return {.data = data,
          .stride = out.channels * size_of(stored),
          .residual = residual_data,
          .residual_stride = residual_repeats ? 0 : residual_channels,
          .residual_channels = static_cast<int32_t>(residual_channels),
          .min = bounds.min,
          .max = bounds.max,
          .slopes = slopes.empty() ? nullptr : slopes.data(),
          .zero_point = output.element().zero_point(),
          .activation = activation,
          .format = stored};
}

std::optional<Layer> layer_of(const Node& node) {
  const auto* conv = node.as<Conv2d>();
  if (conv == nullptr && node.as<MatMul>() == nullptr) return std::nullopt;
  const Value x = node.inputs[0];
  const Value y = node.output();
  Layer layer{.node = &node, .format = operand_format(node), .bounds = node.bounds, .output = y};
  if (x.count() == 0 || layer.format == WeightFormat::kNone) return std::nullopt;
  layer.has_zero_points = !layer.is_float() && !are_symmetric_bytes(node.inputs[1]);
  if (conv != nullptr) {
    const auto down = slide_of(conv->window.height, x.dim(1));
    const auto across = slide_of(conv->window.width, x.dim(2));
    if (!down || !across) return std::nullopt;
    layer.batch = x.dim(0);
    layer.groups = conv->groups;
    layer.in = extent_of(x);
    layer.out = extent_of(y);
    layer.down = *down;
    layer.across = *across;
    // A column of pixels has the same layout in memory as a row, and the kernels run along rows.
    if (layer.in.width == 1 && layer.out.width == 1 && across->size == 1 && across->pad == 0) {
      std::swap(layer.in.height, layer.in.width);
      std::swap(layer.out.height, layer.out.width);
      layer.across = std::exchange(layer.down, {});
    }
    layer.depthwise = std::cmp_equal(layer.groups, x.dim(3)) && x.dim(3) > 1;
    // No kernel finds the range of an image, and a depthwise filter multiplies in float32 anyway.
    if (layer.format == WeightFormat::kDynamic && (!layer.is_centered() || layer.depthwise)) return std::nullopt;
  } else {
    layer.in = {1, static_cast<size_t>(x.count() / x.dim(-1)), static_cast<size_t>(x.dim(-1))};
    layer.out = {1, layer.in.width, static_cast<size_t>(y.dim(-1))};
    layer.blocks = block_layout_of(node).value_or(simd::BlockLayout());
  }
  if (y.element().is_quantized()) {
    const auto [min, max] = stored_range(y.element(), node.bounds);
    layer.bounds = {static_cast<float>(min - y.element().zero_point()),
                    static_cast<float>(max - y.element().zero_point())};
  }
  if (has_usable_scales(layer) && (layer.depthwise ? suits_fused_depthwise(layer) : suits_gemm(layer))) return layer;
  return std::nullopt;
}

bool is_whole_layer(const Node& node) {
  const std::optional<Layer> layer = node.output().count() > 0 ? layer_of(node) : std::nullopt;
  return layer && (!layer->depthwise || layer->out.channels % 4 == 0);
}

}  // namespace tensorlane::cpu
