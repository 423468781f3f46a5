#include "formats/onnx/operators/convolution.h"

#include "base/limits.h"
#include "formats/onnx/lowering.h"
#include "formats/onnx/operators/activation.h"
#include "formats/onnx/operators/windows.h"
#include "graph/shape_rules.h"
#include "ops/windows.h"

namespace tensorlane::onnx {
namespace {

Value conv(Builder& b, const Operator& op) { return convolve(b, op, op.input(0), op.input(1), op.optional_input(2)); }

// Adds each column to its place in the padded image.
Value col2im(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Shape sizes = op.ints(1);
  const Shape block = op.ints(2);
  if (sizes.size() > kMaxRank) invalid("an image cannot have ", sizes.size(), " axes");
  element_count(sizes);
  Windows windows = read_windows(op, block, sizes);
  Slice kept{Ints(2), Ints(sizes.size() + 2, 1)};
  for (const WindowAxis& axis : windows) kept.starts.push_back(axis.pad_before);
  const Shape padded = remove_padding(windows, sizes);
  const int64_t pixels = element_count(padded);
  const Value places = list_taps(b, windows, padded, strides_of(padded));
  const auto [positions, taps] = places.dims<2>();
  const auto [batch, rows, columns] = x.dims<3>();
  if (columns != positions || rows % taps != 0)
    invalid(x.shape(), " does not hold the ", positions, " blocks of ", block, " in an image of ", sizes);
  const Shape planes{batch, rows / taps};
  const int64_t count = element_count(planes);
  const Value updates = b.transpose(b.reshape(x, {count, taps, positions}), {2, 1, 0});
  const Value sums = b.scatter(b.scalar(0, x.element()), {pixels, count}, places, updates, {ReduceOp::kSum});
  return b.slice(b.reshape(b.swap_last_axes(sums), joined(planes, padded)), kept, joined(planes, sizes));
}

Values causal_conv_with_state(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Value filter = op.input(1);
  const auto [batch, channels, length] = x.dims<3>();
  filter.require_shape({channels, 1, filter.dim(-1)});
  const WindowAxis axis{filter.dim(2), 1, op.get_int("dilation", 1)};
  check_window({axis, {}});
  const Shape history{batch, channels, axis.extent() - 1};
  const Value past = op.has_input(3) ? op.input(3).require_shape(history) : b.zeros({x.element(), history});
  const Value samples = b.concat({past, x}, 2);
  const Value y = length == 0 ? x : apply_filter(b, samples, filter, op.optional_input(2), {axis}, channels);
  const bool is_gated = op.get_choice("activation", {"none", "silu", "swish"}) != 0;
  return {is_gated ? swish(b, y, 1) : y, b.slice_axis(samples, 2, length, history[2])};
}

constexpr Lowering kOperators[] = {
    {"CausalConvWithState", causal_conv_with_state},
    {"Col2Im", col2im},
    {"Conv", conv},
    {"ConvTranspose", conv_transpose},
};

}  // namespace

Shape kernel_of(const Operator& op, Value x, Value filter) {
  filter.require_rank(x.rank());
  const Shape kernel = spatial_sizes(filter);
  if (kernel.size() > 3) unsupported("a convolution along ", kernel.size(), " axes is not supported");
  const Ints& declared = op.get_ints("kernel_shape");
  if (!declared.empty() && declared != kernel)
    invalid("the kernel_shape ", declared, " does not match the filter ", filter.shape());
  return kernel;
}

Value apply_filter(Builder& b, Value x, Value filter, Value bias, const Windows& windows, int64_t groups,
                   const Result& result, DynamicRange dynamic_range) {
  Conv2d conv{plane_of(windows), groups, FilterLayout::kOhwi, dynamic_range};
  const Value image = to_image(b, x);
  if (x.rank() == 5)
    return channels_first(b, conv3d(b, image, b.transpose(filter, {2, 3, 4, 1, 0}), bias, windows[0], conv, result));
  const int64_t inputs = filter.dim(1);
  const Value planar =
      b.reinterpret(filter, {filter.element(), {filter.dim(0), inputs, conv.window.height.size, filter.dim(-1)}});
  const bool is_depthwise = inputs == 1 && groups > 1;
  if (is_depthwise) conv.layout = FilterLayout::kIhwo;
  const Value weights = b.transpose(planar, is_depthwise ? Ints{1, 2, 3, 0} : Ints{0, 2, 3, 1});
  return from_image(b, b.conv2d(image, weights, bias, conv, result), x.rank());
}

Value convolve(Builder& b, const Operator& op, Value x, Value filter, Value bias, const Result& result,
               DynamicRange dynamic_range) {
  const Windows windows = read_windows(op, kernel_of(op, x, filter), spatial_sizes(x));
  return apply_filter(b, x, filter, bias, windows, op.get_int("group", 1), result, dynamic_range);
}

Family convolution_operators() { return kOperators; }

}  // namespace tensorlane::onnx
