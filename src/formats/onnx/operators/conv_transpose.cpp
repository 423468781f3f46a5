#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "base/error.h"
#include "formats/onnx/operators/convolution.h"
#include "graph/size_conflict.h"
#include "ops/padding.h"
#include "ops/windows.h"

namespace tensorlane::onnx {
namespace {

// The graph's transposed convolution has no groups, and is fast only with a constant filter. The results at each offset
// within a stride are an ordinary convolution, by every so many taps in reverse. So this interleaves those.
Value convolve_by_phases(Builder& b, Value x, Value filter, Value bias, Windows windows, int64_t groups,
                         const Shape& sizes) {
  const size_t rank = sizes.size();
  const int64_t inputs = filter.dim(0) / groups;
  const int64_t outputs = filter.dim(1) * groups;
  const Shape kernel = spatial_sizes(filter);
  const Value grouped = b.reshape(filter, {groups, inputs, filter.dim(1), element_count(kernel)});
  filter = b.reshape(b.transpose(grouped, {0, 2, 1, 3}), joined({outputs, inputs}, kernel));
  Shape strides;
  Ints dilations{1, 1};
  for (const WindowAxis& axis : windows) dilations.push_back(axis.dilation);
  filter = dilated(b, filter, dilations, b.scalar(0, filter.element()));
  Slice kept{Ints(rank + 2), Ints(rank + 2, 1)};
  Slice taps = kept;
  Shape counts{outputs, inputs};
  for (size_t i = 0; i < rank; ++i) {
    const auto [size, stride, dilation, before, after] = windows[i];
    const int64_t count = (windows[i].extent() + stride - 1) / stride;
    const int64_t axis = static_cast<int64_t>(i) + 2;
    filter = fit_axis(b, filter, axis, count * stride);
    strides.push_back(stride);
    counts.push_back(count);
    taps.strides[i + 2] = -stride;
    kept.starts[i + 1] = before;
    windows[i] = {count, 1, 1, count - 1, std::max<int64_t>((before + sizes[i] - 1) / stride + 1 - x.dim(axis), 0)};
  }
  charge_work(0x1p16 * static_cast<double>(element_count(strides)));
  Values phases;
  for (int64_t phase = 0; phase < element_count(strides); ++phase) {
    int64_t rest = phase;
    for (size_t i = rank; i-- > 0; rest /= strides[i])
      taps.starts[i + 2] = (counts[i + 2] - 1) * strides[i] + rest % strides[i];
    phases.push_back(channels_last(b, apply_filter(b, x, b.slice(filter, taps, counts), bias, windows, groups)));
  }
  Shape shape = phases[0].shape();
  const Value y = b.reshape(b.concat(phases, -1), joined(joined(axes_between(shape, 0, rank + 1), strides), {outputs}));
  Ints order{0};
  for (int64_t i = 1; std::cmp_less_equal(i, rank); ++i) {
    order = joined(order, {i, std::ssize(sizes) + i});
    shape[i] *= strides[i - 1];
  }
  order.push_back(std::ssize(order));
  return channels_first(
      b, b.slice(b.reshape(b.transpose(y, order), shape), kept, joined(joined({x.dim(0)}, sizes), {outputs})));
}

}  // namespace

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
  if (groups > 1 || !filter.is_constant()) return convolve_by_phases(b, x, filter, bias, windows, groups, sizes);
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

}  // namespace tensorlane::onnx
