// A convolution in depth is one in 2D, over images whose channels are those of all the planes that a window covers.
#include "base/budget.h"
#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/window.h"

namespace tensorlane::tflite {
namespace {

// The windows in depth and in the plane, padded for a volume of this shape. Depth takes the place of a height.
std::pair<Window, Window> windows_of(const fb::Conv3DOptions& options, Value filter, const Shape& volume) {
  const auto [depth, height, width, first, second] = filter.dims<5>();
  const Window deep{{depth, options.stride_d(), options.dilation_d_factor()}, {}};
  const Window flat{{height, options.stride_h(), options.dilation_h_factor()},
                    {width, options.stride_w(), options.dilation_w_factor()}};
  return {padded(deep, options.padding(), volume[1], 1), padded(flat, options.padding(), volume[2], volume[3])};
}

// `planes` has a row of `taps` for each plane of the output. The index past the last plane stands for zeros.
Value stack_planes(Builder& b, Value x, const Ints& planes, int64_t taps) {
  const auto [n, d, h, w, c] = x.dims<5>();
  const int64_t images = n * std::ssize(planes) / taps;
  const Value covered = b.gather(b.pad(x, {Ints(5, 0), {0, 1, 0, 0, 0}}), b.indices(planes), 1);
  return b.reshape(b.transpose(b.reshape(covered, {images, taps, h * w, c}), {0, 2, 1, 3}), {images, h, w, taps * c});
}

// Takes a filter of [out, height, width, depth, in].
Value stack_filter(Builder& b, Value filter) {
  const auto [outputs, height, width, depth, inputs] = filter.dims<5>();
  return b.reshape(filter, {outputs, height, width, depth * inputs});
}

Value conv_3d(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::Conv3DOptions>();
  const Value x = op.input(0);
  const auto [n, d, h, w, c] = x.dims<5>();
  const auto [deep, flat] = windows_of(options, op.input(1), x.shape());
  const int64_t depth = pool2d_shape({1, d, 1, 1}, deep)[1];
  const int64_t taps = deep.height.size;
  Ints planes = iota(element_count(Shape{depth, taps}));
  for (int64_t i = 0; i < std::ssize(planes); ++i) {
    const int64_t source = deep.height.source(i / taps, i % taps);
    planes[i] = source < 0 ? d : std::min(source, d);
  }
  const Value y = b.conv2d(stack_planes(b, x, planes, taps), stack_filter(b, b.transpose(op.input(1), {4, 1, 2, 0, 3})),
                           op.optional_input(2), {flat}, op.result(options.fused_activation_function()));
  return b.reshape(y, joined({n, depth}, axes_between(y.shape(), 1)));
}

Value conv_3d_transpose(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::Conv3DOptions>();
  const Shape shape = op.ints(0, 5);
  element_count(shape);
  const Value x = op.input(2);
  const auto [deep, flat] = windows_of(options, op.input(1), shape);
  const int64_t d = pool2d_shape({1, shape[1], 1, 1}, deep)[1];
  const Shape plane = pool2d_shape({1, shape[2], shape[3], 1}, flat);
  x.require_shape({shape[0], d, plane[1], plane[2], op.input(1).dim(4)});
  const int64_t taps = deep.height.size;
  charge_work(8 * static_cast<double>(shape[1] + d) * static_cast<double>(taps));
  Ints planes(element_count(Shape{shape[1], taps}), d);
  for (int64_t i = 0; i < d * taps; ++i) {
    const int64_t target = deep.height.source(i / taps, i % taps);
    if (target >= 0 && target < shape[1]) planes[target * taps + i % taps] = i / taps;
  }
  const Value y = b.conv_transpose2d(stack_planes(b, x, planes, taps),
                                     stack_filter(b, b.transpose(op.input(1), {3, 1, 2, 0, 4})), op.optional_input(3),
                                     {flat}, shape[2], shape[3], op.result(options.fused_activation_function()));
  return b.reshape(y, shape);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::CONV_3D, conv_3d},
    {Code::CONV_3D_TRANSPOSE, conv_3d_transpose},
});

}  // namespace

Family convolution_3d_operators() { return kOperators; }

}  // namespace tensorlane::tflite
