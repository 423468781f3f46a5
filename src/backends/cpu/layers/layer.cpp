#include "backends/cpu/layers/layer.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/layers/blocks.h"
#include "backends/cpu/layers/fused_depthwise.h"
#include "graph/builder.h"

namespace tensorlane::cpu {
namespace {

// These limit what a thread holds for one row: the inputs of a window, the pixels under a depthwise filter, and the
// sums that a transposed convolution spreads one pixel over.
constexpr int64_t kMaxDepth = 1 << 22;
constexpr double kMaxRing = 1 << 24;
constexpr double kMaxSpread = 1 << 22;
// Within this span, positions in the padded input fit in 32 bits.
constexpr int64_t kMaxSpan = 1 << 28;

Extent extent_of(Value image) {
  return {static_cast<size_t>(image.dim(1)), static_cast<size_t>(image.dim(2)), static_cast<size_t>(image.dim(3))};
}

// `grid` counts the windows, and `image` the pixels that they slide over.
std::optional<Slide> slide_of(const WindowAxis& axis, int64_t grid, int64_t image) {
  const int64_t reach = (grid - 1) * axis.stride + axis.extent();
  if (std::max({axis.stride, axis.dilation, reach, image + axis.pad_before}) > kMaxSpan) return std::nullopt;
  return Slide{static_cast<int32_t>(axis.size), static_cast<int32_t>(axis.stride), static_cast<int32_t>(axis.dilation),
               static_cast<int32_t>(axis.pad_before)};
}

bool take_window(Layer& layer, const Window& window) {
  const Value x = layer.node->inputs[0];
  const Value grid = layer.transposed ? x : layer.output;
  const Value image = layer.transposed ? layer.output : x;
  const auto down = slide_of(window.height, grid.dim(1), image.dim(1));
  const auto across = slide_of(window.width, grid.dim(2), image.dim(2));
  if (!down || !across) return false;
  layer.batch = x.dim(0);
  layer.in = extent_of(x);
  layer.out = extent_of(layer.output);
  layer.down = *down;
  layer.across = *across;
  // A column of pixels has the same layout in memory as a row, and the kernels run along rows.
  if (layer.in.width == 1 && layer.out.width == 1 && across->size == 1 && across->pad == 0) {
    std::swap(layer.in.height, layer.in.width);
    std::swap(layer.out.height, layer.out.width);
    layer.across = std::exchange(layer.down, {});
  }
  return true;
}

void take_matrices(Layer& layer) {
  const Value x = layer.node->inputs[0];
  layer.in = {1, static_cast<size_t>(x.count() / x.dim(-1)), static_cast<size_t>(x.dim(-1))};
  layer.out = {1, layer.in.width, static_cast<size_t>(layer.output.dim(-1))};
}

bool fits(const Layer& layer) {
  const auto& [down, across] = std::pair(layer.down, layer.across);
  const auto channels = static_cast<double>(layer.out.channels);
  if (layer.transposed && (across.extent() * channels > kMaxSpread || across.stride * channels > kMaxSpread))
    return false;
  if (layer.transposed && static_cast<double>(layer.columns()) > kMaxSpread) return false;
  if (!layer.depthwise) return layer.depth() <= kMaxDepth;
  const double row = std::max(static_cast<double>(layer.in.width + across.pad),
                              static_cast<double>(layer.out.width + 8) * across.stride + across.extent());
  return std::cmp_less_equal(down.size, kMaxFilterRows) &&
         row * static_cast<double>(ring_rows(layer)) * simd::kSlice <= kMaxRing;
}

// A requantization factor beyond float32's range would turn a sum of 0 into a NaN. Some kernels add parts of a sum
// in float32, so a large factor would magnify their rounding errors to whole quantization steps.
bool has_usable_scales(const Layer& layer) {
  const Node& node = *layer.node;
  const double limit = (layer.depthwise || layer.transposed) && !layer.is_dynamic() ? 0x1p8 : 0x1p60;
  const Quantization* weights = node.inputs[1].element().quantization();
  return weights == nullptr || std::ranges::all_of(weights->scales, [&](float scale) {
           return double{scale} * node.inputs[0].element().scale() / node.output().element().scale() < limit;
         });
}

simd::ByteProducts byte_products() {
  static const simd::ByteProducts known = simd::byte_products();
  return known;
}

void choose_type(Layer& layer) {
  using enum simd::WeightType;
  if (layer.depthwise) return;
  if (layer.is_float()) {
    layer.type = layer.columns() <= (layer.depth() < 8 ? 2 : 4) * layer.groups ? kNarrow : kFloat;
    return;
  }
  const Value weights = layer.node->inputs[1];
  const std::vector<int32_t>& zero_points = weights.element().quantization()->zero_points;
  const bool is_uniform = std::ranges::all_of(zero_points, [&](int32_t each) { return each == zero_points[0]; });
  // Weights less this fit in a signed byte.
  const int32_t middle = weights.dtype() == DType::kUint8 ? 128 : 0;
  if (is_uniform && byte_products() != simd::ByteProducts::kNone) {
    layer.type = kBytes;
    layer.offset_factor = middle - zero_points[0];
  } else {
    layer.type = is_uniform && zero_points[0] == middle ? kInt8 : kInt16;
  }
}

std::optional<Layer> completed(Layer layer) {
  const ElementType& y = layer.output.element();
  if (y.is_quantized()) {
    const auto [min, max] = stored_range(y, layer.bounds);
    layer.bounds = {static_cast<float>(min - y.zero_point()), static_cast<float>(max - y.zero_point())};
  }
  if (!has_usable_scales(layer) || !fits(layer)) return std::nullopt;
  choose_type(layer);
  return layer;
}

}  // namespace

bool Layer::is_pointwise() const {
  return transposed || (taps() == 1 && down.stride == 1 && across.stride == 1 && in.pixels() == out.pixels());
}

simd::Format Layer::row_format() const {
  if (is_float()) return simd::Format::kFloat;
  return type == simd::WeightType::kBytes ? simd::Format::kByte : simd::Format::kInt16;
}

bool Layer::reads_signed() const {
  return type == simd::WeightType::kBytes && byte_products() == simd::ByteProducts::kSigned;
}

simd::Centering Layer::centering() const {
  if (format != WeightFormat::kQuantized) return {};
  const ElementType& element = node->inputs[0].element();
  const uint8_t flip = (element.dtype() == DType::kInt8) == reads_signed() ? 0 : 0x80;
  return {flip, static_cast<uint8_t>(element.zero_point() + flip)};
}

int32_t Layer::row_zero_point() const {
  if (type != simd::WeightType::kBytes) return 0;
  const uint8_t zero = centering().zero;
  return reads_signed() ? (zero ^ 0x80) - 0x80 : zero;
}

simd::Target Layer::target(std::byte* data, const float* residual_data) const {
  const simd::Format stored = output.dtype() == DType::kFloat32 ? simd::Format::kFloat : simd::Format::kByte;
  const int32_t lowest =
      stored == simd::Format::kByte ? static_cast<int32_t>(bounds.min) + output.element().zero_point() : 0;
  return {.data = data,
          .stride = out.channels * size_of(stored),
          .residual = residual_data,
          .residual_stride = residual_repeats ? 0 : residual_channels,
          .residual_channels = static_cast<int32_t>(residual_channels),
          .min = bounds.min,
          .max = bounds.max,
          .slopes = slopes.empty() ? nullptr : slopes.data(),
          .lowest = static_cast<uint8_t>(lowest),
          .activation = activation,
          .format = stored};
}

simd::Target Layer::target(const Buffers& buffers) const {
  return target(buffers.out<std::byte>(), residual ? buffers.in<float>(1) : nullptr);
}

std::optional<Layer> layer_of(const Node& node) {
  if (!has_weights(node.op) || node.inputs[0].count() == 0 || node.inputs[1].count() == 0 || node.output().count() == 0)
    return std::nullopt;
  Layer layer{.node = &node, .format = weight_format(node), .bounds = node.bounds, .output = node.output()};
  if (layer.format == WeightFormat::kNone) return std::nullopt;
  if (const auto* conv = node.as<Conv2d>()) {
    if (!take_window(layer, conv->window)) return std::nullopt;
    layer.groups = conv->groups;
    layer.depthwise = layer.groups > 1 && layer.groups == layer.in.channels && layer.groups == layer.out.channels;
    // What the depthwise filter cannot take is a GEMM for each channel.
    layer.depthwise = layer.depthwise && fits(layer) && has_usable_scales(layer);
  } else if (const auto* spreading = node.as<ConvTranspose2d>()) {
    layer.transposed = true;
    if (!take_window(layer, spreading->window)) return std::nullopt;
  } else {
    take_matrices(layer);
    layer.blocks = block_layout_of(node).value_or(simd::BlockLayout());
  }
  return completed(std::move(layer));
}

std::optional<Layer> varying_layer_of(const Node& node) {
  const auto is_bytes = [](Value x) { return is_8_bit(x.element()) && !x.element().is_per_channel(); };
  const bool has_bytes = std::ranges::all_of(node.inputs, is_bytes) && is_bytes(node.output());
  if (node.bias() || node.inputs[0].count() == 0 || node.output().count() == 0 ||
      weight_format(node) != WeightFormat::kNone || !(has_bytes || is_all(node, DType::kFloat32)))
    return std::nullopt;
  Layer wanted{.node = &node,
               .format = has_bytes ? WeightFormat::kQuantized : WeightFormat::kFloat,
               .bounds = node.bounds,
               .output = node.output()};
  take_matrices(wanted);
  std::optional<Layer> layer = completed(std::move(wanted));
  // These two types take longer to pack than they save.
  if (layer && layer->type == simd::WeightType::kNarrow) layer->type = simd::WeightType::kFloat;
  if (layer && layer->type == simd::WeightType::kInt8) layer->type = simd::WeightType::kInt16;
  return layer;
}

size_t checked_product(size_t count, size_t size) {
  return TensorType{DType::kUint8, {static_cast<int64_t>(count), static_cast<int64_t>(size)}}.byte_size();
}

}  // namespace tensorlane::cpu
