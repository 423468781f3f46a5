#include "formats/onnx/operators/convolution.h"

#include <algorithm>

#include "base/limits.h"
#include "formats/onnx/lowering.h"
#include "formats/onnx/operators/windows.h"
#include "graph/shape_rules.h"
#include "graph/size_conflict.h"
#include "ops/windows.h"

namespace tensorlane::onnx {
namespace {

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
                   const Result& result = {}, DynamicRange dynamic_range = DynamicRange::kNone) {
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

Value conv(Builder& b, const Operator& op) { return convolve(b, op, op.input(0), op.input(1), op.optional_input(2)); }

// The graph's transposed convolution has no groups. So this puts zeros between the pixels, and convolves them by the
// mirrored filter. It then cuts off the padding.
Value spread_and_convolve(Builder& b, Value x, Value filter, Value bias, Windows windows, int64_t groups,
                          const Shape& sizes) {
  const Shape kernel = spatial_sizes(filter);
  const int64_t inputs = filter.dim(0) / groups;
  const Value mirrored = b.reverse(b.reshape(filter, {groups, inputs, filter.dim(1), element_count(kernel)}), 3);
  filter = b.reshape(b.transpose(mirrored, {0, 2, 1, 3}), joined({groups * filter.dim(1), inputs}, kernel));
  x = channels_last(b, x);
  Slice kept{Ints(x.rank()), Ints(x.rank(), 1)};
  for (size_t i = 0; i < windows.size(); ++i) {
    WindowAxis& axis = windows[i];
    Shape shape = x.shape();
    const auto [outer, size, inner] = AxisSplit(shape, i + 1);
    shape[i + 1] *= axis.stride;
    x = b.reshape(b.pad(b.reshape(x, {outer * size, 1, inner}), {Ints(3), {0, axis.stride - 1, 0}}), shape);
    const int64_t reach = axis.extent() - 1;
    kept.starts[i + 2] = std::max<int64_t>(axis.pad_before - reach, 0);
    axis = {axis.size, 1, axis.dilation, std::max<int64_t>(reach - axis.pad_before, 0),
            std::max<int64_t>(sizes[i] + axis.pad_before - shape[i + 1], 0)};
  }
  const Value y = apply_filter(b, channels_first(b, x), filter, bias, windows, groups);
  return b.slice(y, kept, joined({y.dim(0), y.dim(1)}, sizes));
}

Value conv_transpose(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Value filter = op.input(1);
  const Value bias = op.optional_input(2);
  Windows windows = read_windows(op, kernel_of(op, x, filter));
  const size_t rank = windows.size();
  const Ints extra = read_list(op, "output_padding", rank, 0);
  const AutoPad mode = auto_pad_of(op);
  // Older files list the batch and the channels too.
  const size_t listed = op.get_ints("output_shape").size();
  const Ints wanted = read_list(op, "output_shape", listed == x.rank() ? listed : rank, 0);
  Shape sizes = spatial_sizes(x);
  for (size_t i = 0; i < rank; ++i) {
    WindowAxis& axis = windows[i];
    const int64_t whole = (sizes[i] - 1) * axis.stride + axis.extent() + extra[i];
    if (listed > 0 || mode >= AutoPad::kSameUpper) {
      sizes[i] = listed > 0 ? wanted[wanted.size() - rank + i] : sizes[i] * axis.stride;
      split_padding(axis, std::max<int64_t>(whole - sizes[i], 0), mode);
    } else {
      sizes[i] = whole - axis.pad_before - axis.pad_after;
    }
  }
  if (std::ranges::min(sizes) < 1) invalid("the input ", x.shape(), " would give an image of ", sizes);
  element_count(sizes);
  const int64_t groups = op.get_int("group", 1);
  if (groups < 1 || groups > std::max<int64_t>(x.dim(1), 1) || x.dim(1) != filter.dim(0) || x.dim(1) % groups != 0) {
    sizes_conflict(x.dim(1), filter.dim(0), "the channels of the input ", x.shape(), " do not match the filter ",
                   filter.shape(), " in ", groups, " group(s)");
  }
  if (groups > 1) return spread_and_convolve(b, x, filter, bias, windows, groups, sizes);
  const Value image = to_image(b, x);
  const Window plane = plane_of(windows);
  if (rank == 3) {
    return channels_first(
        b, conv_transpose3d(b, image, b.transpose(filter, {2, 3, 4, 1, 0}), bias, windows[0], plane, sizes));
  }
  const Value weights = b.transpose(rank == 1 ? b.expand_dims(filter, 2) : filter, {1, 2, 3, 0});
  return from_image(b, b.conv_transpose2d(image, weights, bias, {plane}, rank == 1 ? 1 : sizes[0], sizes.back()),
                    x.rank());
}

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
  return {is_gated ? b.mul(y, b.unary(UnaryOp::kSigmoid, y)) : y, b.slice_axis(samples, 2, length, history[2])};
}

constexpr Lowering kOperators[] = {
    {"CausalConvWithState", causal_conv_with_state},
    {"Col2Im", col2im},
    {"Conv", conv},
    {"ConvTranspose", conv_transpose},
};

}  // namespace

Value convolve(Builder& b, const Operator& op, Value x, Value filter, Value bias, const Result& result,
               DynamicRange dynamic_range) {
  const Windows windows = read_windows(op, kernel_of(op, x, filter), spatial_sizes(x));
  return apply_filter(b, x, filter, bias, windows, op.get_int("group", 1), result, dynamic_range);
}

Family convolution_operators() { return kOperators; }

}  // namespace tensorlane::onnx
