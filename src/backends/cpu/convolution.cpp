#include <tuple>
#include <utility>
#include <vector>

#include "backends/cpu/capacity.h"
#include "backends/cpu/elementwise.h"
#include "backends/cpu/simd/rows.h"
#include "backends/cpu/weights.h"
#include "backends/cpu/xnnpack.h"

namespace tensorlane::cpu {
namespace {

// The reference kernel takes about this many times as long for each multiply-add.
constexpr double kMostWaste = 64;

double pixels_of(Value image) { return static_cast<double>(image.dim(1) * image.dim(2)); }

// The arguments that XNNPACK's convolutions start with, transposed or not.
struct Geometry {
  Window window;
  int64_t groups;
  int64_t inputs;
  int64_t outputs;
  uint32_t flags = 0;
  // The rows and columns by which a transposed convolution's output is extended.
  int64_t extra_rows = 0;
  int64_t extra_columns = 0;

  int64_t taps() const { return window.height.size * window.width.size; }

  bool only_scales() const {
    const auto keeps = [](const WindowAxis& a) { return a.size * a.stride == 1 && a.pad_before + a.pad_after == 0; };
    return inputs == groups && outputs == groups && keeps(window.height) && keeps(window.width);
  }

  Ints numbers() const {
    const auto& [h, w, same] = window;
    return {h.pad_before, w.pad_after, h.pad_after, w.pad_before,    h.size,           w.size, h.stride, w.stride,
            h.dilation,   w.dilation,  groups,      inputs / groups, outputs / groups, inputs, outputs,  flags};
  }

  // Calls one of the `create` functions, with the arguments of its type in the middle.
  template <class Create, class... Typed>
  xnn_status create(Create function, xnn_operator_t* op, Typed... typed) const {
    const Ints n = numbers();
    return function(n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7], n[8], n[9], n[10], n[11], n[12], n[13], n[14],
                    typed..., flags, nullptr, nullptr, op);
  }
};

// XNNPACK's functions for one type of element.
template <class CreateFunction, class ReshapeFunction, class SetupFunction>
struct Api {
  CreateFunction create;
  ReshapeFunction reshape;
  SetupFunction setup;
};

// XNNPACK's depthwise kernels add two products of int8 in 16 bits, which two weights of -128 can overflow. TFLite's
// converter writes none, and other tools seldom more than one for a channel.
bool overflows_pairs(const Geometry& geometry, const int8_t* filter) {
  if (geometry.inputs != geometry.groups || geometry.outputs != geometry.groups) return false;
  const bool channels_last = (geometry.flags & XNN_FLAG_DEPTHWISE_CONVOLUTION) != 0;
  const int64_t taps = geometry.taps();
  for (int64_t c = 0; c < geometry.groups; ++c) {
    int64_t least = 0;
    for (int64_t tap = 0; tap < taps; ++tap)
      least += filter[channels_last ? tap * geometry.groups + c : c * taps + tap] == INT8_MIN ? 1 : 0;
    if (least > 1) return true;
  }
  return false;
}

// `steps(api, element)` makes the reshape and setup steps.
template <class Float, class Int8, class Uint8, class Steps>
MaybeKernel packed_kernel(const Node& node, Xnnpack& xnn, const Geometry& geometry, Float f32, Int8 s8, Uint8 u8,
                          Steps steps) {
  const WeightFormat format = weight_format(node);
  const int64_t groups = geometry.groups;
  if (format == WeightFormat::kNone ||
      !can_pack(groups, geometry.outputs / groups, geometry.taps(), geometry.inputs / groups, node.inputs[1].dtype()))
    return std::nullopt;
  XnnSteps chosen = format == WeightFormat::kFloat  ? steps(f32, float{})
                    : format == WeightFormat::kInt8 ? steps(s8, int8_t{})
                                                    : steps(u8, uint8_t{});
  chosen.create = [&](xnn_operator_t* op) {
    const XnnWeights p(node);
    if (format == WeightFormat::kFloat) {
      return geometry.create(f32.create, op, p.filter<float>(), p.bias<float>(), kUnbounded.min, kUnbounded.max);
    }
    if (format == WeightFormat::kInt8) {
      if (overflows_pairs(geometry, p.filter<int8_t>())) return xnn_status_unsupported_parameter;
      return geometry.create(s8.create, op, p.x.zero_point(), p.x.scale(), p.scales.data(), p.filter<int8_t>(),
                             p.bias<int32_t>(), p.y.zero_point(), p.y.scale(), p.range.min, p.range.max);
    }
    return geometry.create(u8.create, op, p.x.zero_point(), p.x.scale(), p.w.zero_point(), p.w.scale(),
                           p.filter<uint8_t>(), p.bias<int32_t>(), p.y.zero_point(), p.y.scale(), p.range.min,
                           p.range.max);
  };
  // An operator keeps its indirection buffer while the input's size stays the same, even if the output's size does not.
  const Ints identity = joined(geometry.numbers(), {geometry.extra_rows, geometry.extra_columns});
  MaybeKernel kernel = xnn.kernel(std::move(chosen), packing_key(node, identity));
  return format == WeightFormat::kFloat ? with_bounds(std::move(kernel), node, xnn) : kernel;
}

// Makes the kernel of a filter that only scales each channel. XNNPACK's kernel for that always clamps, and so would
// lose a NaN.
Kernel scaling_kernel(const Node& node, size_t threads) {
  const XnnWeights p(node);
  const size_t channels = node.output().dim(3);
  // Four pixels fill a whole number of vectors.
  const size_t period = 4 * channels;
  std::vector<float> numbers(2 * period);
  for (size_t i = 0; i < period; ++i) {
    numbers[i] = p.filter<float>()[i % channels];
    if (node.bias()) numbers[period + i] = p.bias<float>()[i % channels];
  }
  const auto compute = [=, bounds = node.bounds](const Buffers& b, size_t first, size_t count) {
    simd::scale_and_shift(b.in<float>() + first * channels, b.out<float>() + first * channels, count * channels,
                          numbers.data(), period, bounds);
  };
  Kernel kernel = row_kernel(compute, node.output().count() / channels, channels, threads);
  kernel.owns_weights = true;
  return kernel;
}

bool suits_transposed(const Window& window, Value x, Value y) {
  const auto& [down, across, same] = window;
  // XNNPACK overruns a buffer if the output ends within its first stride.
  if (y.dim(1) < down.stride || y.dim(2) < across.stride || !can_address(window, y)) return false;
  // XNNPACK splits a filter that covers its strides into one for each offset. Otherwise it tries each tap on each
  // result.
  const bool splits = down.dilation * across.dilation == 1 && down.stride <= down.size && across.stride <= across.size;
  const int64_t parts = splits ? down.stride * across.stride : 1;
  if (pixels_of(y) > kMostWaste * static_cast<double>(parts) * pixels_of(x)) return false;
  // Either way it allocates all of those pointers. Each part of a row comes in tiles of up to eight.
  const int64_t row = y.dim(2) + 8 * (splits ? across.stride : 1);
  return can_point_to(static_cast<double>(y.dim(1) * row) * static_cast<double>(down.size * across.size));
}

}  // namespace

MaybeKernel make_kernel(const Conv2d& conv, const Node& node, Xnnpack& xnn) {
  const auto [batch, height, width, channels] = node.inputs[0].dims<4>();
  Geometry geometry{conv.window, conv.groups, channels, node.output().dim(3)};
  if (weight_format(node) == WeightFormat::kFloat && geometry.only_scales()) return scaling_kernel(node, xnn.threads());
  // Pixels come in tiles of up to eight.
  const double pointers = (pixels_of(node.output()) + 8) * static_cast<double>(geometry.taps());
  if (!can_address(conv.window, node.inputs[0]) || !can_point_to(pointers)) return std::nullopt;
  if (conv.layout == FilterLayout::kIhwo) geometry.flags |= XNN_FLAG_DEPTHWISE_CONVOLUTION;
  // Where windows skip pixels, XNNPACK's own padding can come out negative, and it then reads the wrong ones.
  const auto covers = [](const WindowAxis& axis) { return axis.extent() >= axis.stride; };
  const auto& [down, across, same] = conv.window;
  if (same && down.size * across.size > 1 && covers(down) && covers(across)) {
    geometry.flags |= XNN_FLAG_TENSORFLOW_SAME_PADDING;
    for (WindowAxis* axis : {&geometry.window.height, &geometry.window.width}) axis->pad_before = axis->pad_after = 0;
  }
  const auto steps = [=, pool = xnn.pool()]<class T>(auto api, T /*element*/) {
    const auto reshape_to = [=](size_t rows, size_t columns) {
      return [=](xnn_operator_t op, size_t* workspace) {
        return api.reshape(op, batch, rows, columns, workspace, Xnnpack::ignored_alignment(), nullptr, nullptr, pool);
      };
    };
    return XnnSteps{
        {},
        reshape_to(height, width),
        [=](xnn_operator_t op, const Buffers& b) { return api.setup(op, b.workspace, b.in<T>(), b.out<T>()); },
        reshape_to(1, 1)};
  };
  return packed_kernel(
      node, xnn, geometry,
      Api{xnn_create_convolution2d_nhwc_f32, xnn_reshape_convolution2d_nhwc_f32, xnn_setup_convolution2d_nhwc_f32},
      Api{xnn_create_convolution2d_nhwc_qs8_qc8w, xnn_reshape_convolution2d_nhwc_qs8_qc8w,
          xnn_setup_convolution2d_nhwc_qs8_qc8w},
      Api{xnn_create_convolution2d_nhwc_qu8, xnn_reshape_convolution2d_nhwc_qu8, xnn_setup_convolution2d_nhwc_qu8},
      steps);
}

MaybeKernel make_kernel(const ConvTranspose2d& conv, const Node& node, Xnnpack& xnn) {
  const auto [batch, height, width, channels] = node.inputs[0].dims<4>();
  Geometry geometry{conv.window, 1, channels, node.output().dim(3)};
  // XNNPACK derives the output's size: it crops the padding, then extends by an adjustment of less than a stride.
  const auto fit = [](WindowAxis& axis, int64_t input, int64_t output) {
    const int64_t spare = (input - 1) * axis.stride + axis.extent() - axis.pad_before - output;
    axis.pad_after = std::max<int64_t>(spare, 0);
    return std::max<int64_t>(-spare, 0);
  };
  geometry.extra_rows = fit(geometry.window.height, height, node.output().dim(1));
  geometry.extra_columns = fit(geometry.window.width, width, node.output().dim(2));
  if (!suits_transposed(geometry.window, node.inputs[0], node.output())) return std::nullopt;
  // An input of this size gives an output that covers the first stride, as `suits_transposed` requires.
  const auto least = [](const WindowAxis& axis, int64_t size) {
    return std::min(size, 2 + (axis.pad_before + axis.pad_after + axis.stride - 1) / axis.stride);
  };
  const auto steps = [&, pool = xnn.pool()]<class T>(auto api, T /*element*/) {
    const auto reshape_to = [&](size_t rows, size_t columns) {
      return [=, extra_rows = geometry.extra_rows, extra_columns = geometry.extra_columns](xnn_operator_t op,
                                                                                           size_t* /*workspace*/) {
        return api.reshape(op, batch, rows, columns, extra_rows, extra_columns, nullptr, nullptr, pool);
      };
    };
    return XnnSteps{{},
                    reshape_to(height, width),
                    [=](xnn_operator_t op, const Buffers& b) { return api.setup(op, b.in<T>(), b.out<T>()); },
                    reshape_to(least(geometry.window.height, height), least(geometry.window.width, width))};
  };
  return packed_kernel(node, xnn, geometry,
                       Api{xnn_create_deconvolution2d_nhwc_f32, xnn_reshape_deconvolution2d_nhwc_f32,
                           xnn_setup_deconvolution2d_nhwc_f32},
                       Api{xnn_create_deconvolution2d_nhwc_qs8_qc8w, xnn_reshape_deconvolution2d_nhwc_qs8,
                           xnn_setup_deconvolution2d_nhwc_qs8},
                       Api{xnn_create_deconvolution2d_nhwc_qu8, xnn_reshape_deconvolution2d_nhwc_qu8,
                           xnn_setup_deconvolution2d_nhwc_qu8},
                       steps);
}

}  // namespace tensorlane::cpu
