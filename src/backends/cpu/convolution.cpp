#include <tuple>

#include "backends/cpu/weights.h"
#include "backends/cpu/xnnpack.h"

namespace tensorlane::cpu {
namespace {

// The arguments that XNNPACK's convolutions start with, transposed or not.
struct Geometry {
  Window window;
  int64_t groups;
  int64_t inputs;
  int64_t outputs;
  uint32_t flags = 0;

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

// `steps(api, element)` makes the reshape and setup steps.
template <class Float, class Int8, class Uint8, class Steps>
MaybeKernel packed_kernel(const Node& node, Xnnpack& xnn, const Geometry& geometry, Float f32, Int8 s8, Uint8 u8,
                          Steps steps) {
  const WeightFormat format = weight_format(node);
  if (format == WeightFormat::kNone) return std::nullopt;
  XnnSteps chosen = format == WeightFormat::kFloat  ? steps(f32, float{})
                    : format == WeightFormat::kInt8 ? steps(s8, int8_t{})
                                                    : steps(u8, uint8_t{});
  chosen.create = [&](xnn_operator_t* op) {
    const Weights p(node);
    if (format == WeightFormat::kFloat) {
      return geometry.create(f32.create, op, p.filter<float>(), p.bias<float>(), node.bounds.min, node.bounds.max);
    }
    if (format == WeightFormat::kInt8) {
      return geometry.create(s8.create, op, p.x.zero_point(), p.x.scale(), p.scales.data(), p.filter<int8_t>(),
                             p.bias<int32_t>(), p.y.zero_point(), p.y.scale(), p.range.min, p.range.max);
    }
    return geometry.create(u8.create, op, p.x.zero_point(), p.x.scale(), p.w.zero_point(), p.w.scale(),
                           p.filter<uint8_t>(), p.bias<int32_t>(), p.y.zero_point(), p.y.scale(), p.range.min,
                           p.range.max);
  };
  return xnn.kernel(std::move(chosen), packing_key(node, geometry.numbers()));
}

}  // namespace

MaybeKernel make_kernel(const Conv2d& conv, const Node& node, Xnnpack& xnn) {
  const auto [batch, height, width, channels] = node.inputs[0].dims<4>();
  Geometry geometry{conv.window, conv.groups, channels, node.output().dim(3)};
  if (conv.layout == FilterLayout::kIhwo) geometry.flags |= XNN_FLAG_DEPTHWISE_CONVOLUTION;
  // Where windows skip pixels, XNNPACK's own padding can come out negative, and it then reads the wrong ones.
  const auto covers = [](const WindowAxis& axis) { return axis.extent() >= axis.stride; };
  const auto& [down, across, same] = conv.window;
  if (same && down.size * across.size > 1 && covers(down) && covers(across)) {
    geometry.flags |= XNN_FLAG_TENSORFLOW_SAME_PADDING;
    for (WindowAxis* axis : {&geometry.window.height, &geometry.window.width}) axis->pad_before = axis->pad_after = 0;
  }
  const auto steps = [=, pool = xnn.pool()]<class T>(auto api, T /*element*/) {
    return XnnSteps{
        {},
        [=](xnn_operator_t op, size_t* workspace) {
          return api.reshape(op, batch, height, width, workspace, Xnnpack::ignored_alignment(), nullptr, nullptr, pool);
        },
        [=](xnn_operator_t op, const Buffers& b) { return api.setup(op, b.workspace, b.in<T>(), b.out<T>()); }};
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
  // XNNPACK overruns a buffer if the output ends within its first stride.
  if (node.output().dim(1) < conv.window.height.stride || node.output().dim(2) < conv.window.width.stride)
    return std::nullopt;
  Geometry geometry{conv.window, 1, channels, node.output().dim(3)};
  // XNNPACK derives the output's size: it crops the padding, then extends by an adjustment of less than a stride.
  const auto fit = [](WindowAxis& axis, int64_t input, int64_t output) {
    const int64_t spare = (input - 1) * axis.stride + axis.extent() - axis.pad_before - output;
    axis.pad_after = std::max<int64_t>(spare, 0);
    return std::max<int64_t>(-spare, 0);
  };
  const int64_t extra_rows = fit(geometry.window.height, height, node.output().dim(1));
  const int64_t extra_columns = fit(geometry.window.width, width, node.output().dim(2));
  const auto steps = [=, pool = xnn.pool()]<class T>(auto api, T /*element*/) {
    return XnnSteps{{},
                    [=](xnn_operator_t op, size_t* /*workspace*/) {
                      return api.reshape(op, batch, height, width, extra_rows, extra_columns, nullptr, nullptr, pool);
                    },
                    [=](xnn_operator_t op, const Buffers& b) { return api.setup(op, b.in<T>(), b.out<T>()); }};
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
