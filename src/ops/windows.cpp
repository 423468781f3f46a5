#include "ops/windows.h"

#include <algorithm>
#include <cmath>

#include "base/budget.h"
#include "base/error.h"
#include "graph/shape_rules.h"
#include "numerics/accumulate.h"

namespace tensorlane {
namespace {

// For each position of a window, the indices of its taps. A tap in the padding has the index `length`.
Ints find_taps(const WindowAxis& window, int64_t positions, int64_t length) {
  const int64_t count = element_count(Shape{positions, window.size});
  charge_work(8 * static_cast<double>(count));
  Ints taps = iota(count);
  for (int64_t& tap : taps) {
    const int64_t source = window.source(tap / window.size, tap % window.size);
    tap = source < 0 ? length : std::min(source, length);
  }
  return taps;
}

// Reduces the window along one axis.
Value slide(Builder& b, ReduceOp op, Value x, int64_t axis, const WindowAxis& window, int64_t positions) {
  const int64_t length = x.dim(axis);
  const bool pads = window.pad_before + window.pad_after > 0;
  double fill = neutral(op, -HUGE_VAL, HUGE_VAL);
  if (x.dtype() == DType::kBool) fill = fill > 0 ? 1 : 0;
  const Value y = b.reduce(op, gather_taps(b, x, axis, window, positions, fill), {axis + 1}, false);
  if (!pads || op != ReduceOp::kMean) return y;
  Reals factors;
  for (int64_t position = 0; position < positions; ++position)
    factors.push_back(static_cast<double>(window.size) / static_cast<double>(window.taps_inside(position, length)));
  return b.mul(
      y, b.constant(Tensor::of_reals({x.element(), joined({positions}, Shape(x.rank() - 1 - axis, 1))}, factors)));
}

Value define_reduce_window(Builder& b, const Node& node, const Values& inputs) {
  const auto& sliding = *node.as<ReduceWindow>();
  Value x = inputs[0];
  for (int64_t axis = 0; axis < std::ssize(sliding.window); ++axis) {
    const WindowAxis& window = sliding.window[axis];
    const int64_t positions = node.output().dim(axis);
    if (window.size > 1 || window.stride > 1 || positions != x.dim(axis))
      x = slide(b, sliding.op, x, axis, window, positions);
  }
  return x;
}

// `planes` has a row of `taps` for each plane of the output. The index past the last plane stands for zeros.
Value stack_planes(Builder& b, Value x, const Ints& planes, int64_t taps, int64_t groups = 1) {
  const auto [n, d, h, w, c] = x.dims<5>();
  if (groups < 1 || c % groups != 0) invalid("cannot divide ", c, " channels into ", groups, " groups");
  const int64_t images = n * std::ssize(planes) / taps;
  const Value covered = b.gather(b.pad(x, {Ints(5, 0), {0, 1, 0, 0, 0}}), b.indices(planes), 1);
  const Value stacked = b.transpose(b.reshape(covered, {images, taps, h * w * groups, c / groups}), {0, 2, 1, 3});
  return b.reshape(stacked, {images, h, w, taps * c});
}

// Takes a filter of [out, height, width, depth, in].
Value stack_filter(Builder& b, Value filter) {
  const auto [outputs, height, width, depth, inputs] = filter.dims<5>();
  return b.reinterpret(filter, {filter.element(), {outputs, height, width, depth * inputs}});
}

}  // namespace

Value gather_taps(Builder& b, Value x, int64_t axis, const WindowAxis& window, int64_t positions, double fill) {
  const int64_t length = x.dim(axis);
  const bool pads = window.pad_before + window.pad_after > 0;
  if (!pads && window.size * window.stride == 1) return b.expand_dims(x, axis + 1);
  Pad slot{Ints(x.rank()), Ints(x.rank()), fill};
  slot.after[axis] = 1;
  const Value taps = b.reshape(b.indices(find_taps(window, positions, length)), {positions, window.size});
  return b.gather(pads ? b.pad(x, slot) : x, taps, axis);
}

Value reduce_window(Builder& b, ReduceOp op, Value x, const std::vector<WindowAxis>& window) {
  if (window.size() != x.rank()) invalid("a window of ", window.size(), " axes cannot slide over ", x.shape());
  // The reduction checks the type.
  b.reduce(op, x, {}, false);
  if (op == ReduceOp::kMean && !x.element().is_real()) malformed("cannot average ", x.type());
  Shape shape = x.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const WindowAxis& along = window[axis];
    check_window({along, {}});
    const int64_t room = shape[axis] + along.pad_before + along.pad_after - along.extent();
    shape[axis] = room < 0 ? 0 : room / along.stride + 1;
    // The definition holds all the taps of an axis at once.
    element_count(joined(shape, {along.size}));
  }
  const bool pads =
      std::ranges::any_of(window, [](const WindowAxis& axis) { return axis.pad_before + axis.pad_after > 0; });
  // A quantized type may not hold the value that stands for padding.
  const Value values = pads ? b.dequantize(x) : x;
  return b.convert(b.emit(ReduceWindow{{define_reduce_window}, op, window}, {values}, {{values.element(), shape}})[0],
                   x.element());
}

// A convolution in depth is one in 2D, over images whose channels are those of all the planes that a window covers.
Value conv3d(Builder& b, Value x, Value filter, Value bias, const WindowAxis& depth, const Conv2d& plane,
             const Result& result) {
  const int64_t positions = pool2d_shape({1, x.dim(1), 1, 1}, {depth, {}})[1];
  const Value images = stack_planes(b, x, find_taps(depth, positions, x.dim(1)), depth.size, plane.groups);
  const Value y = b.conv2d(images, stack_filter(b, b.transpose(filter, {4, 1, 2, 0, 3})), bias, plane, result);
  return b.reshape(y, joined({x.dim(0), positions}, axes_between(y.shape(), 1)));
}

Value conv_transpose3d(Builder& b, Value x, Value filter, Value bias, const WindowAxis& depth, const Window& plane,
                       const Ints& sizes, const Result& result) {
  check_window({depth, {}});
  const int64_t length = x.dim(1);
  const int64_t taps = depth.size;
  charge_work(8 * static_cast<double>(sizes[0] + length) * static_cast<double>(taps));
  Ints planes(element_count(Shape{sizes[0], taps}), length);
  for (int64_t i = 0; i < length * taps; ++i) {
    const int64_t target = depth.source(i / taps, i % taps);
    if (target >= 0 && target < sizes[0]) planes[target * taps + i % taps] = i / taps;
  }
  const Value y =
      b.conv_transpose2d(stack_planes(b, x, planes, taps), stack_filter(b, b.transpose(filter, {3, 1, 2, 0, 4})), bias,
                         {plane}, sizes[1], sizes[2], result);
  return b.reshape(y, joined({x.dim(0), sizes[0]}, axes_between(y.shape(), 1)));
}

}  // namespace tensorlane
