#include "ops/padding.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "graph/shape_rules.h"

namespace tensorlane {
namespace {

// What is put before or after `x` along an axis. With a `fill`, the mode is kEdge and the fill stands for the edge.
Value margin(Builder& b, Value x, int64_t axis, int64_t count, bool is_after, PadMode mode, Value fill) {
  const int64_t size = x.dim(axis);
  if (mode == PadMode::kEdge) {
    Shape shape = x.shape();
    shape[axis] = count;
    return b.broadcast(fill ? fill : b.slice_axis(x, axis, is_after ? size - 1 : 0, 1), shape);
  }
  const int64_t skipped = mode == PadMode::kReflect ? 1 : 0;
  if (count > size - skipped) invalid("cannot reflect ", count, " of the ", size, " elements along axis ", axis);
  return b.slice_axis(x, axis, is_after ? size - 1 - skipped : count - 1 + skipped, count, -1);
}

Value add_margins(Builder& b, Value x, const Pad& amounts, PadMode mode, Value fill) {
  element_count(pad_shape(x.shape(), amounts));
  for (int64_t axis = 0; axis < std::ssize(amounts.before); ++axis) {
    Values parts{x};
    if (amounts.before[axis] > 0)
      parts.insert(parts.begin(), margin(b, x, axis, amounts.before[axis], false, mode, fill));
    if (amounts.after[axis] > 0) parts.push_back(margin(b, x, axis, amounts.after[axis], true, mode, fill));
    x = b.concat(parts, axis);
  }
  return x;
}

}  // namespace

Value pad_from_edges(Builder& b, Value x, const Pad& amounts, PadMode mode) {
  return add_margins(b, x, amounts, mode, {});
}

Value pad_with_scalar(Builder& b, Value x, Pad amounts, Value fill) {
  fill = b.reshape(fill, {});
  if (fill.is_constant() && fill.element() == x.element() && x.dtype() != DType::kString && !is_complex(x.dtype())) {
    // A node's value is a double, which does not hold every 64-bit integer.
    amounts.value = read_reals(fill.constant().tensor())[0];
    if (!is_integer(x.dtype()) || size_of(x.dtype()) < 8 || std::fabs(amounts.value) < 0x1p53) return b.pad(x, amounts);
  }
  return add_margins(b, x, amounts, PadMode::kEdge, fill);
}

Value dilated(Builder& b, Value x, const Ints& dilations, Value fill) {
  const Value filler = b.reshape(fill, {});
  for (size_t axis = 0; axis < dilations.size(); ++axis) {
    const int64_t dilation = dilations[axis];
    if (dilation < 1 || dilation > INT32_MAX) invalid("cannot dilate by ", dilations);
    if (dilation == 1) continue;
    const auto [outer, size, inner] = AxisSplit(x.shape(), axis);
    const Value spread =
        b.concat({b.reshape(x, {outer * size, 1, inner}), b.broadcast(filler, {outer * size, dilation - 1, inner})}, 1);
    Shape shape = x.shape();
    shape[axis] *= dilation;
    x = b.slice_axis(b.reshape(spread, shape), static_cast<int64_t>(axis), 0,
                     size == 0 ? 0 : shape[axis] - dilation + 1);
  }
  return x;
}

Value fit_axis(Builder& b, Value x, int64_t axis, int64_t length) {
  Pad padding{Ints(x.rank()), Ints(x.rank())};
  padding.after[resolve_axis(axis, x.rank())] = std::max<int64_t>(length - x.dim(axis), 0);
  return b.slice_axis(b.pad(x, padding), axis, 0, length);
}

Value tiled(Builder& b, Value x, const Ints& copies) {
  for (size_t axis = 0; axis < copies.size(); ++axis) {
    const auto [outer, size, inner] = AxisSplit(x.shape(), axis);
    Shape shape = x.shape();
    shape[axis] *= copies[axis];
    x = b.reshape(b.broadcast(b.reshape(x, {outer, 1, size * inner}), {outer, copies[axis], size * inner}), shape);
  }
  return x;
}

}  // namespace tensorlane
