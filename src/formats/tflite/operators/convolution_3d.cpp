// Convolutions of volumes.
#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/window.h"
#include "ops/windows.h"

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

Value conv_3d(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::Conv3DOptions>();
  const Value x = op.input(0);
  x.require_rank(5);
  const auto [deep, flat] = windows_of(options, op.input(1), x.shape());
  return conv3d(b, x, op.input(1), op.optional_input(2), deep.height, {flat},
                op.result(options.fused_activation_function()));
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
  return conv_transpose3d(b, x, op.input(1), op.optional_input(3), deep.height, flat, axes_between(shape, 1, 4),
                          op.result(options.fused_activation_function()))
      .require_shape(shape);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::CONV_3D, conv_3d},
    {Code::CONV_3D_TRANSPOSE, conv_3d_transpose},
});

}  // namespace

Family convolution_3d_operators() { return kOperators; }

}  // namespace tensorlane::tflite
