// Convolutions, pools and resampling. Images are transposed to NHWC and back, and `sink_transposes` later cancels what
// it can of that.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "formats/recipe/method.h"
#include "graph/shape_rules.h"

namespace tensorlane::recipe {
namespace {

// Each layout has a letter for each axis.
Value rearrange(Builder& b, Value x, std::string_view from, std::string_view to) {
  Ints order;
  for (const char letter : to) order.push_back(static_cast<int64_t>(from.find(letter)));
  return b.transpose(x, order);
}

Window read_window(const MethodCall& call, int64_t height, int64_t width) {
  const Ints padding = call.integers("padding", {0, 0, 0, 0});
  const Ints strides = call.integers("strides", {1, 1});
  const Ints dilations = call.integers("dilations", {1, 1});
  const Window window{{height, strides[0], dilations[0], padding[0], padding[1]},
                      {width, strides[1], dilations[1], padding[2], padding[3]}};
  check_window(window);
  return window;
}

// The operands of a convolution, in NHWC and OHWI.
struct Convolution {
  Convolution(Builder& b, const MethodCall& call, Choices filter_layouts)
      : layout(call.choice("inputLayout", {"nchw", "nhwc"})),
        x(rearrange(b, call.input(), layout, "nhwc")),
        filter_layout(call.choice("filterLayout", filter_layouts)),
        filter(call.operand("filter")),
        groups(call.integer("groups", 1)),
        window(read_window(call, filter_size('h'), filter_size('w'))) {
    if (groups == 0 || x.dim(3) % groups != 0) invalid(x.dim(3), " input channels do not make ", groups, " groups");
  }

  int64_t filter_size(char letter) const { return filter.shape()[filter_layout.find(letter)]; }

  void require_filter_inputs(int64_t expected) const {
    if (filter_size('i') != expected)
      invalid("the ", filter_layout, " filter must have ", expected, " input channels, not ", filter_size('i'));
  }

  std::string_view layout;
  Value x;
  std::string_view filter_layout;
  Value filter;
  int64_t groups;
  Window window;
};

Value conv2d(Builder& b, const MethodCall& call) {
  const Convolution c(b, call, {"oihw", "hwio", "ohwi", "ihwo"});
  c.require_filter_inputs(c.x.dim(3) / c.groups);
  const bool is_depthwise = c.groups > 1 && c.groups == c.x.dim(3);
  const Value filter = rearrange(b, c.filter, c.filter_layout, is_depthwise ? "ihwo" : "ohwi");
  const Conv2d conv{c.window, c.groups, is_depthwise ? FilterLayout::kIhwo : FilterLayout::kOhwi};
  return rearrange(b, b.conv2d(c.x, filter, call.optional("bias", {c.filter_size('o')}), conv), "nhwc", c.layout);
}

Ints transposed_sizes(const MethodCall& call, const Convolution& c) {
  const Ints extra = call.integers("outputPadding", {0, 0});
  Ints sizes = call.integers("outputSizes", {0, 0});
  for (int i = 0; i < 2; ++i) {
    const WindowAxis& axis = i == 0 ? c.window.height : c.window.width;
    const int64_t least = (c.x.dim(i + 1) - 1) * axis.stride + axis.extent() - axis.pad_before - axis.pad_after;
    if (call.find("outputSizes") == nullptr) sizes[i] = least + extra[i];
    if (sizes[i] < std::max<int64_t>(least, 1) || sizes[i] >= least + axis.stride)
      invalid("the output's ", i == 0 ? "height" : "width", " must be positive, and from ", least, " to ",
              least + axis.stride - 1, ", not ", sizes[i]);
  }
  return sizes;
}

Value conv_transpose2d(Builder& b, const MethodCall& call) {
  const Convolution c(b, call, {"iohw", "hwoi", "ohwi"});
  c.require_filter_inputs(c.x.dim(3));
  const Ints sizes = transposed_sizes(call, c);
  const Value filter = rearrange(b, c.filter, c.filter_layout, "ohwi");
  const Value bias = call.optional("bias", {filter.dim(0) * c.groups});
  Values parts;
  for (int64_t group = 0; group < c.groups; ++group) {
    const auto share = [&](Value x) {
      return x ? b.slice_axis(x, -1, x.dim(-1) / c.groups * group, x.dim(-1) / c.groups) : x;
    };
    const Value x = share(c.x);
    parts.push_back(b.conv_transpose2d(x, share(filter), share(bias), {c.window}, sizes[0], sizes[1]));
  }
  return rearrange(b, b.concat(parts, 3), "nhwc", c.layout);
}

// Rounding the output's size up is the same as more padding at the end.
Window pool_window(const MethodCall& call, Value x) {
  const Ints sizes = call.integers("windowDimensions", {x.dim(1), x.dim(2)});
  const Window down = read_window(call, sizes[0], sizes[1]);
  const Shape fewer = pool2d_shape(x.shape(), down);
  Window up = down;
  for (auto [axis, size] : {std::pair{&up.height, x.dim(1)}, std::pair{&up.width, x.dim(2)}}) {
    axis->pad_after +=
        (axis->stride - (size + axis->pad_before + axis->pad_after - axis->extent()) % axis->stride) % axis->stride;
  }
  const bool rounds_up = call.choice("outputShapeRounding", {"floor", "ceil"}) == "ceil";
  if (call.find("outputSizes") == nullptr) return rounds_up ? up : down;
  const Ints wanted = call.integers("outputSizes", {0, 0});
  if (wanted == axes_between(fewer, 1, 3)) return down;
  const Ints more = axes_between(pool2d_shape(x.shape(), up), 1, 3);
  if (wanted != more) invalid("outputSizes must be ", axes_between(fewer, 1, 3), " or ", more, ", not ", wanted);
  return up;
}

// Max-pools along one axis, for the types and windows that a Pool2d node does not take. A tap in the padding is
// replaced by another tap of its window.
Value largest_along(Builder& b, Value x, int64_t axis, const WindowAxis& window, int64_t positions) {
  if (is_checking(b)) return b.gather(x, b.input({DType::kInt32, {positions}}), axis);
  const auto pixels_under = [&](int64_t tap) {
    Ints pixels = iota(positions);
    for (int64_t& position : pixels) {
      const int64_t first = window.taps_before(position, 0);
      const int64_t last = std::max(first, first + window.taps_inside(position, x.dim(axis)) - 1);
      position = std::clamp<int64_t>(window.source(position, std::min(first + tap, last)), 0, x.dim(axis) - 1);
    }
    return b.gather(x, b.indices(pixels), axis);
  };
  Value largest = pixels_under(0);
  for (int64_t tap = 1; tap < std::min(window.size, x.dim(axis)); ++tap)
    largest = b.binary(BinaryOp::kMax, largest, pixels_under(tap));
  return largest;
}

// A window that lies wholly in the padding gives 0.
Value zero_where_empty(Builder& b, Value y, int64_t axis, const WindowAxis& window, int64_t length) {
  if (is_checking(b)) return y;
  Ints has_taps = iota(y.dim(axis));
  for (int64_t& position : has_taps) position = window.taps_inside(position, length) > 0 ? 1 : 0;
  if (std::ranges::count(has_taps, 0) == 0) return y;
  const TensorType type{DType::kBool, joined({y.dim(axis)}, Shape(3 - axis, 1))};
  return b.select(b.constant(Tensor::of_integers(type, has_taps)), y, b.scalar(0, y.element()));
}

Value l2_pool(Builder& b, Value x, Window window) {
  const Pad pad{{0, std::exchange(window.height.pad_before, 0), std::exchange(window.width.pad_before, 0), 0},
                {0, std::exchange(window.height.pad_after, 0), std::exchange(window.width.pad_after, 0), 0}};
  const Value mean = b.pool2d(b.pad(b.unary(UnaryOp::kSquare, x), pad), {PoolOp::kAverage, window});
  return b.unary(UnaryOp::kSqrt, b.mul(mean, b.scalar(static_cast<double>(window.height.size * window.width.size))));
}

enum class Pooling : uint8_t { kAverage, kL2, kMax };

Value pool2d(Builder& b, const MethodCall& call) {
  const std::string_view layout = call.choice("layout", {"nchw", "nhwc"});
  const Value x = rearrange(b, call.input(), layout, "nhwc");
  const Window window = pool_window(call, x);
  const Shape shape = checked_type(x.dtype(), pool2d_shape(x.shape(), window)).shape;
  const auto pooling = call.variant<Pooling>();
  if (pooling == Pooling::kL2) return rearrange(b, l2_pool(b, x, window), "nhwc", layout);
  const bool is_dilated = window.height.dilation > 1 || window.width.dilation > 1;
  Value y = pooling == Pooling::kMax && (is_dilated || !is_float(x.dtype()))
                ? largest_along(b, largest_along(b, x, 1, window.height, shape[1]), 2, window.width, shape[2])
                : b.pool2d(x, {pooling == Pooling::kMax ? PoolOp::kMax : PoolOp::kAverage, window});
  y = zero_where_empty(b, zero_where_empty(b, y, 1, window.height, x.dim(1)), 2, window.width, x.dim(2));
  return rearrange(b, y, "nhwc", layout);
}

Ints resampled_sizes(const MethodCall& call, const Ints& axes) {
  Ints sizes{call.input().dim(axes[0]), call.input().dim(axes[1])};
  if (call.find("scales") != nullptr && call.find("sizes") == nullptr) {
    const std::vector<double> scales = call.numbers("scales");
    if (scales.size() != 2) invalid("scales must have 2 items");
    for (int i = 0; i < 2; ++i) {
      const float size = static_cast<float>(sizes[i]) * static_cast<float>(scales[i]);
      const bool is_in_range = size >= 1 && size < 0x1p31F;
      if (!is_in_range) invalid("cannot scale the size ", sizes[i], " by ", scales[i]);
      sizes[i] = static_cast<int64_t>(size);
    }
  }
  return call.integers("sizes", sizes);
}

// Halfway between two pixels, this takes the first.
Value nearest_along(Builder& b, Value x, int64_t axis, int64_t size) {
  if (size == x.dim(axis)) return x;
  if (is_checking(b)) return b.gather(x, b.input({DType::kInt32, {size}}), axis);
  Ints sources = iota(size);
  for (int64_t& index : sources) index = ((2 * index + 1) * x.dim(axis) - 1) / (2 * size);
  return b.gather(x, b.indices(sources), axis);
}

Value resample2d(Builder& b, const MethodCall& call) {
  const Value x = call.input();
  call.integers("axes", {2, 3});
  Ints axes = call.axes({2, 3});
  Ints sizes = resampled_sizes(call, axes);
  Shape shape = x.shape();
  for (int i = 0; i < 2; ++i) shape[axes[i]] = sizes[i];
  checked_type(x.dtype(), shape);
  if (call.choice("mode", {"nearest-neighbor", "linear"}) != "linear")
    return nearest_along(b, nearest_along(b, x, axes[0], sizes[0]), axes[1], sizes[1]);
  axes = sorted_axes(axes, 4);
  Ints order = iota(4);
  std::erase_if(order, [&](int64_t axis) { return axis == axes[0] || axis == axes[1]; });
  order.insert(order.begin() + 1, axes.begin(), axes.end());
  const Value image = b.transpose(b.convert(x, DType::kFloat32), order);
  const Value y = b.transpose(b.resize(image, {.linear = true, .half_pixel = true}, shape[axes[0]], shape[axes[1]]),
                              inverse_of(order));
  return is_float(x.dtype()) ? y : b.convert(b.unary(UnaryOp::kRoundEven, y), x.element());
}

constexpr Types kPixels = kFloats | types(DType::kInt8, DType::kUint8);
constexpr auto kConvolution = std::to_array<Rule>(
    {{"input", kFloats, 4, 4}, {"filter", kFloats, 4, 4}, {"bias", kFloats, 1, 1}, {"output", kFloats, 4, 4}});
constexpr auto kPool = std::to_array<Rule>({{"input", kFloats, 4, 4}, {"output", kFloats, 4, 4}});
constexpr auto kMaxPool = std::to_array<Rule>({{"input", kNumbers, 4, 4}, {"output", kNumbers, 4, 4}});
constexpr auto kResample = std::to_array<Rule>({{"input", kPixels, 4, 4}, {"output", kPixels, 4, 4}});

constexpr auto kMethods = std::to_array<Method>({
    {"averagePool2d", pool2d, kPool, Pooling::kAverage},
    {"conv2d", conv2d, kConvolution},
    {"convTranspose2d", conv_transpose2d, kConvolution},
    {"l2Pool2d", pool2d, kPool, Pooling::kL2},
    {"maxPool2d", pool2d, kMaxPool, Pooling::kMax},
    {"resample2d", resample2d, kResample},
});

}  // namespace

Methods image_methods() { return kMethods; }

}  // namespace tensorlane::recipe
