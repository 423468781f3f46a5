#include "formats/onnx/operators/pooling.h"

#include <algorithm>
#include <utility>

#include "formats/onnx/lowering.h"
#include "formats/onnx/operators/windows.h"
#include "ops/windows.h"

namespace tensorlane::onnx {
namespace {

// A pool's window, with the input that it slides over.
struct Pooling {
  Value x;
  Windows windows;
};

// If the padding `counts`, it becomes zeros of the input. What `ceil_mode` adds to it never counts.
Pooling read_pooling(Builder& b, const Operator& op, Value x, bool counts) {
  const Shape sizes = spatial_sizes(x);
  Windows windows = read_windows(op, op.get_ints("kernel_shape"), sizes);
  const bool rounds_up = op.get_flag("ceil_mode");
  Pad zeros{Ints(x.rank()), Ints(x.rank())};
  for (size_t i = 0; i < sizes.size(); ++i) {
    WindowAxis& axis = windows[i];
    // The standard's cases count what `ceil_mode` adds to such a window, and onnxruntime does not.
    if (counts && rounds_up && axis.dilation > 1)
      unsupported("dilations cannot have both ceil_mode and count_include_pad");
    const int64_t room = sizes[i] + axis.pad_before + axis.pad_after - axis.extent();
    // As in onnxruntime, one window fits if it overhangs by less than a stride.
    int64_t last = (room + (rounds_up && room > 0 ? axis.stride - 1 : 0)) / axis.stride;
    if (last < 0) invalid("a window that spans ", axis.extent(), " does not fit in ", x.shape());
    const bool starts_outside = rounds_up && last > 0 && axis.source(last, 0) >= sizes[i];
    if (starts_outside) --last;
    // This is negative if the last window ends before the padding does.
    const int64_t overhang = last * axis.stride - room;
    if (starts_outside) axis.pad_after = std::max<int64_t>(axis.pad_after + overhang, 0);
    if (counts) {
      zeros.before[i + 2] = std::exchange(axis.pad_before, 0);
      zeros.after[i + 2] = std::exchange(axis.pad_after, 0);
    }
    axis.pad_after += std::max<int64_t>(overhang, 0);
  }
  return {b.pad(x, zeros), windows};
}

// Pools one axis after another. It takes the channels last.
Value slide_in_turn(Builder& b, PoolOp kind, Value x, const Windows& windows) {
  for (size_t i = 0; i < windows.size(); ++i) {
    Shape shape = x.shape();
    const auto [outer, size, inner] = AxisSplit(shape, i + 1);
    const Value y = b.pool2d(b.reshape(x, {outer, 1, size, inner}), {kind, {{}, windows[i]}});
    shape[i + 1] = y.dim(2);
    x = b.reshape(y, shape);
  }
  return x;
}

Value slide(Builder& b, ReduceOp reduction, const Pooling& pooling) {
  auto [x, windows] = pooling;
  const auto is_dilated = [](const WindowAxis& axis) { return axis.dilation > 1; };
  if (std::ranges::none_of(windows, is_dilated) && x.element().is_real()) {
    const Pool2d pool{reduction == ReduceOp::kMax ? PoolOp::kMax : PoolOp::kAverage, plane_of(windows)};
    const auto& [down, across, same] = pool.window;
    // Large windows that overlap much take fewer steps in turn.
    const bool overlaps = std::min(down.size / down.stride, across.size / across.stride) >= 5;
    if (windows.size() <= 2 && !overlaps) return from_image(b, b.pool2d(to_image(b, x), pool), x.rank());
    const Value y = slide_in_turn(b, pool.op, channels_last(b, b.dequantize(x)), windows);
    return channels_first(b, b.convert(y, x.element()));
  }
  windows.insert(windows.begin(), 2, {});
  const Value y = reduce_window(b, reduction, b.dequantize(x), windows);
  return b.convert(y, x.element());
}

// Gives the place in the whole input of each window's first largest value.
Value find_maxima(Builder& b, const Pooling& pooling, bool by_columns) {
  const Value x = pooling.x;
  Shape sizes = spatial_sizes(x);
  const int64_t planes = x.dim(0) * x.dim(1);
  const int64_t pixels = element_count(sizes);
  Value taps = list_taps(b, pooling.windows, sizes, strides_of(sizes));
  const Value chosen = b.arg_extreme(b.gather(b.reshape(x, {planes, pixels}), taps, 1), 2, true, DType::kInt32);
  if (by_columns) {
    Ints strides = sizes;
    for (size_t i = 0; i < sizes.size(); ++i) strides[i] = count_between(sizes, 0, i);
    taps = list_taps(b, pooling.windows, sizes, strides);
  }
  const Value places = b.swap_last_axes(b.gather(taps, b.swap_last_axes(chosen), 1, 1));
  const Value starts = b.mul(b.indices(iota(planes)), b.indices({pixels}));
  return b.convert(b.add(places, b.expand_dims(starts, 1)), DType::kInt64);
}

Values max_pool(Builder& b, const Operator& op, Value x) {
  // The kernels for bytes take them as quantized numbers.
  const bool has_bytes = x.dtype() == DType::kInt8 || x.dtype() == DType::kUint8;
  const Pooling pooling = read_pooling(b, op, has_bytes ? b.reinterpret(x, {x.dtype(), 1, 0}) : x, false);
  const Value y = b.reinterpret(slide(b, ReduceOp::kMax, pooling), x.element());
  if (!op.has_output(1)) return {y};
  return {y, b.reshape(find_maxima(b, pooling, op.get_flag("storage_order")), y.shape())};
}

Value channels_last_max_pool(Builder& b, const Operator& op) {
  return channels_last(b, max_pool(b, op, channels_first(b, op.input(0)))[0]);
}

Value lp_pool(Builder& b, const Operator& op, bool is_global) {
  const Value x = op.input(0);
  const auto p = static_cast<double>(op.get_int("p", 2));
  if (p < 1) malformed("p cannot be ", p);
  const Value powers = b.binary(BinaryOp::kPow, b.unary(UnaryOp::kAbs, x), b.scalar(p, x.element()));
  Value sums;
  if (is_global) {
    sums = global_pool(b, ReduceOp::kSum, powers);
  } else {
    Windows windows = read_pooling(b, op, powers, false).windows;
    windows.insert(windows.begin(), 2, {});
    sums = reduce_window(b, ReduceOp::kSum, powers, windows);
  }
  return b.binary(BinaryOp::kPow, sums, b.scalar(1 / p, x.element()));
}

Value max_unpool(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Value places = op.input(1).require_shape(x.shape());
  const Windows windows = read_windows(op, op.get_ints("kernel_shape"), spatial_sizes(x));
  Shape shape = x.shape();
  for (size_t i = 0; i < windows.size(); ++i) {
    const WindowAxis& axis = windows[i];
    shape[i + 2] = axis.source(shape[i + 2] - 1, axis.size) - axis.pad_after;
  }
  if (op.has_input(2)) shape = op.ints(2);
  if (shape.size() != x.rank()) invalid(x.shape(), " cannot become ", shape);
  return b.reshape(b.scatter(b.scalar(0, x.element()), {element_count(shape)}, places, x), shape);
}

constexpr Lowering kOperators[] = {
    {"AveragePool", +[](Builder& b, const Operator& op) { return average_pool(b, op, op.input(0)); }},
    {"GlobalAveragePool", +[](Builder& b, const Operator& op) { return global_pool(b, ReduceOp::kMean, op.input(0)); }},
    {"GlobalLpPool", +[](Builder& b, const Operator& op) { return lp_pool(b, op, true); }},
    {"GlobalMaxPool", +[](Builder& b, const Operator& op) { return global_pool(b, ReduceOp::kMax, op.input(0)); }},
    {"LpPool", +[](Builder& b, const Operator& op) { return lp_pool(b, op, false); }},
    {"MaxPool", +[](Builder& b, const Operator& op) { return max_pool(b, op, op.input(0)); }},
    {"MaxUnpool", max_unpool},
    Lowering("NhwcMaxPool", channels_last_max_pool)
        .contrib(1, "auto_pad ceil_mode dilations kernel_shape pads strides"),
};

}  // namespace

Value average_pool(Builder& b, const Operator& op, Value x) {
  return slide(b, ReduceOp::kMean, read_pooling(b, op, x, op.get_flag("count_include_pad")));
}

Value global_pool(Builder& b, ReduceOp reduction, Value x) {
  resolve_axis(1, x.rank());
  return b.reduce(reduction, x, axes_between(iota(x.rank()), 2), true);
}

Family pooling_operators() { return kOperators; }

}  // namespace tensorlane::onnx
