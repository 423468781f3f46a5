#include "formats/onnx/operators/windows.h"

#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "base/error.h"
#include "graph/shape_rules.h"

namespace tensorlane::onnx {

AutoPad auto_pad_of(const Operator& op) {
  // Some exporters write an empty string for the default.
  if (op.has("auto_pad") && op.get_string("auto_pad").empty()) return AutoPad::kNone;
  return static_cast<AutoPad>(op.get_choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}));
}

Ints read_list(const Operator& op, const char* name, size_t count, int64_t least) {
  Ints list = op.get_ints(name);
  if (list.empty()) list.resize(count, least);
  if (list.size() != count) invalid("the ", name, " ", list, " must have ", count, " numbers");
  for (const int64_t number : list) {
    if (number < least || number > INT32_MAX) malformed("the ", name, " cannot be ", list);
  }
  return list;
}

Windows read_windows(const Operator& op, const Shape& kernel) {
  const size_t rank = kernel.size();
  const Ints strides = read_list(op, "strides", rank, 1);
  const Ints dilations = read_list(op, "dilations", rank, 1);
  const Ints pads = auto_pad_of(op) == AutoPad::kNone ? read_list(op, "pads", 2 * rank, 0) : Ints(2 * rank);
  Windows windows(rank);
  for (size_t i = 0; i < rank; ++i) {
    windows[i] = {kernel[i], strides[i], dilations[i], pads[i], pads[rank + i]};
    check_window({windows[i], {}});
  }
  return windows;
}

Windows read_windows(const Operator& op, const Shape& kernel, const Shape& sizes) {
  if (kernel.size() != sizes.size()) invalid("a window of ", kernel, " cannot slide over ", sizes);
  Windows windows = read_windows(op, kernel);
  const AutoPad mode = auto_pad_of(op);
  for (size_t i = 0; i < sizes.size() && mode >= AutoPad::kSameUpper; ++i) {
    const WindowAxis same = with_same_padding({windows[i], {}}, sizes[i], 1).height;
    split_padding(windows[i], same.pad_before + same.pad_after, mode);
  }
  return windows;
}

void split_padding(WindowAxis& axis, int64_t total, AutoPad mode) {
  axis.pad_before = mode == AutoPad::kSameUpper ? total / 2 : total - total / 2;
  axis.pad_after = total - axis.pad_before;
}

Shape remove_padding(Windows& windows, Shape sizes) {
  for (size_t i = 0; i < sizes.size(); ++i)
    sizes[i] += std::exchange(windows[i].pad_before, 0) + std::exchange(windows[i].pad_after, 0);
  element_count(sizes);
  return sizes;
}

Shape spatial_sizes(Value x) {
  if (x.rank() < 3) invalid("expected [batch, channels, ...] with a spatial axis, found ", x.shape());
  return axes_between(x.shape(), 2);
}

Value channels_last(Builder& b, Value x) {
  Ints order = iota(x.rank());
  order.erase(order.begin() + static_cast<ptrdiff_t>(resolve_axis(1, x.rank())));
  return b.transpose(x, joined(order, {1}));
}

Value channels_first(Builder& b, Value x) {
  const auto last = static_cast<int64_t>(resolve_axis(-1, x.rank()));
  return b.transpose(x, joined({0, last}, axes_between(iota(x.rank()), 1, last)));
}

Value to_image(Builder& b, Value x) {
  const Value moved = channels_last(b, x);
  return x.rank() == 3 ? b.expand_dims(moved, 1) : moved;
}

Value from_image(Builder& b, Value image, size_t rank) {
  return channels_first(b, rank == 3 ? b.reshape(image, {image.dim(0), image.dim(2), image.dim(3)}) : image);
}

Window plane_of(const Windows& windows) {
  return {windows.size() == 1 ? WindowAxis() : windows[windows.size() - 2], windows.back()};
}

Value list_taps(Builder& b, const Windows& windows, const Shape& sizes, const Ints& strides) {
  Value pixels = b.reshape(b.indices({0}), {1, 1});
  for (size_t i = 0; i < sizes.size(); ++i) {
    const WindowAxis& axis = windows[i];
    const int64_t positions = pool2d_shape({1, sizes[i], 1, 1}, {axis, {}})[1];
    const int64_t count = element_count(Shape{positions, axis.size});
    charge_work(8 * static_cast<double>(count));
    Ints taps = iota(count);
    for (int64_t& tap : taps) {
      const int64_t position = tap / axis.size;
      const int64_t first = axis.taps_before(position, 0);
      const int64_t last = axis.taps_before(position, sizes[i]) - 1;
      if (last < first) invalid("a window covers nothing but padding");
      tap = strides[i] * axis.source(position, std::clamp(tap % axis.size, first, last));
    }
    const auto [rows, columns] = pixels.dims<2>();
    pixels = b.add(b.reshape(pixels, {rows, 1, columns, 1}), b.reshape(b.indices(taps), {positions, 1, axis.size}));
    pixels = b.reshape(pixels, {rows * positions, columns * axis.size});
  }
  return pixels;
}

}  // namespace tensorlane::onnx
