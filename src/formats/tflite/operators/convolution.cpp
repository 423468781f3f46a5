#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/weights.h"
#include "formats/tflite/operators/window.h"

namespace tensorlane::tflite {
namespace {

template <class Options>
Window filter_window(const Options& options, Value x, Value filter) {
  const auto [outputs, height, width, inputs] = filter.dims<4>();
  return padded({{height, options.stride_h(), options.dilation_h_factor()},
                 {width, options.stride_w(), options.dilation_w_factor()}},
                options.padding(), x.dim(1), x.dim(2));
}

// A convolution does not say how its float input is quantized. LiteRT decides by the filter.
Value conv_2d(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::Conv2DOptions>();
  const Value x = op.input(0);
  const Value filter = weights_for(b, x, op.input(1));
  const Conv2d conv{filter_window(options, x, filter), filter.dim(3) == 0 ? 1 : x.dim(3) / filter.dim(3),
                    FilterLayout::kOhwi, dynamic_range(x, filter, filter.element().is_per_channel())};
  return b.conv2d(x, filter, op.optional_input(2), conv, op.result(options.fused_activation_function()));
}

Value depthwise_conv_2d(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::DepthwiseConv2DOptions>();
  const Value x = op.input(0);
  const Value filter = weights_for(b, x, op.input(1));
  const Conv2d conv{filter_window(options, x, filter), x.dim(3), FilterLayout::kIhwo, dynamic_range(x, filter, true)};
  return b.conv2d(x, filter, op.optional_input(2), conv, op.result(options.fused_activation_function()));
}

Value transpose_conv(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::TransposeConvOptions>();
  const Ints shape = op.ints(0, 4);
  const Value x = op.input(2);
  const Value filter = weights_for(b, x, op.input(1));
  element_count(shape);
  const Window window{{filter.dim(1), options.stride_h()}, {filter.dim(2), options.stride_w()}};
  const ConvTranspose2d conv{padded(window, options.padding(), shape[1], shape[2]), dynamic_range(x, filter, true)};
  const Value y = b.conv_transpose2d(x, filter, op.optional_input(3), conv, shape[1], shape[2],
                                     op.result(options.fused_activation_function()));
  if (y.shape() != shape) invalid("the input ", x.shape(), " and the filter ", filter.shape(), " cannot give ", shape);
  return y;
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::CONV_2D, conv_2d},
    {Code::DEPTHWISE_CONV_2D, depthwise_conv_2d},
    {Code::TRANSPOSE_CONV, transpose_conv},
});

}  // namespace

Family convolution_operators() { return kOperators; }

}  // namespace tensorlane::tflite
