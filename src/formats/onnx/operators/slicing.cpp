// Operators that cut boxes out of a tensor, or put borders around it.
#include "ops/slicing.h"

#include <algorithm>

#include "base/budget.h"
#include "base/wrapping.h"
#include "formats/onnx/operators/formulas.h"
#include "graph/shape_rules.h"
#include "ops/padding.h"

namespace tensorlane::onnx {
namespace {

// The axes that an operator lists, or else the first `count`.
Ints axes_or_first(const Ints& axes, size_t count, size_t rank) {
  if (!axes.empty() && axes.size() != count) invalid("the axes ", axes, " are not ", count);
  return distinct_axes(axes.empty() ? iota(count) : axes, rank);
}

// A start that is computed at run time tends to be new each time, so it is not worth a stage of its own.
Value slice(Builder& b, const Operator& op) {
  op.interpret_unless_constant({1, 2, 3, 4});
  const Value x = op.input(0);
  const Ints starts = op.get_ints_or_input("starts", 1);
  const Ints ends = op.get_ints_or_input("ends", 2);
  const Ints axes = axes_or_first(op.get_ints_or_input("axes", 3), starts.size(), x.rank());
  const Ints steps = op.has_input(4) ? op.ints(4) : Ints(starts.size(), 1);
  if (ends.size() != starts.size() || steps.size() != starts.size())
    invalid("the starts ", starts, ", the ends ", ends, " and the steps ", steps, " are not equally many");
  Slice range{Ints(x.rank(), 0), Ints(x.rank(), 1)};
  Shape counts = x.shape();
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t size = x.shape()[axes[i]];
    const int64_t step = std::clamp<int64_t>(steps[i], -INT32_MAX, INT32_MAX);
    // Unlike Python, ONNX moves a start that is before the axis to its first element, also when it steps backward.
    // onnxruntime takes the largest integer for an open end in either direction.
    const bool is_open = ends[i] == INT32_MAX || ends[i] == INT64_MAX;
    const auto [first, count] =
        Subscript{std::max(starts[i], -size), is_open ? std::nullopt : std::optional(ends[i]), step}.resolve(size);
    range.starts[axes[i]] = first;
    range.strides[axes[i]] = count > 1 ? step : 1;
    counts[axes[i]] = count;
  }
  return b.slice(x, range, counts);
}

Values split(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const int64_t axis = op.get_int("axis", 0);
  const auto count = static_cast<int64_t>(op.output_count());
  Ints sizes = op.get_ints_or_input("split", 1);
  if (sizes.empty() && count > 0) {
    // Only `num_outputs` lets the last part be smaller.
    sizes.assign(count, (x.dim(axis) + count - 1) / count);
    if (op.has("num_outputs")) sizes.back() = x.dim(axis) - sizes[0] * (count - 1);
  }
  if (std::ssize(sizes) != count || op.get_int("num_outputs", count) != count)
    invalid("the sizes ", sizes, " do not suit ", count, " outputs");
  return split_into(b, x, axis, sizes);
}

// Pads one axis by going around it, or to and fro, as often as it takes.
Value pad_periodically(Builder& b, Value x, int64_t axis, int64_t before, int64_t after, bool reflects) {
  const int64_t size = x.dim(axis);
  if (size == 0) invalid("cannot pad the empty axis ", axis, " with its own elements");
  const int64_t period = reflects ? std::max<int64_t>(2 * size - 2, 1) : size;
  charge_work(8 * static_cast<double>(before + size + after));
  Ints sources;
  for (int64_t i = -before; i < size + after; ++i) {
    const int64_t phase = (i % period + period) % period;
    sources.push_back(phase < size ? phase : period - phase);
  }
  return b.gather(x, b.indices(sources), axis);
}

// A negative amount crops. That comes first, so the other side's border is made of what is left.
Value crop_and_pad(Builder& b, Value x, Pad amounts, size_t mode, Value fill) {
  enum Mode : uint8_t { kConstant, kEdge, kReflect, kWrap };
  Slice range{Ints(x.rank(), 0), Ints(x.rank(), 1)};
  Shape counts = x.shape();
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const auto cropped = [&](int64_t& amount) {
      return -std::clamp<int64_t>(std::exchange(amount, std::max<int64_t>(amount, 0)), -INT32_MAX, 0);
    };
    range.starts[axis] = cropped(amounts.before[axis]);
    counts[axis] -= range.starts[axis] + cropped(amounts.after[axis]);
    // What is cropped beyond the data comes off the other side's constant border.
    if (counts[axis] >= 0 || mode != kConstant) continue;
    amounts.after[axis] = std::max(amounts.before[axis], amounts.after[axis]) + counts[axis];
    amounts.before[axis] = range.starts[axis] = counts[axis] = 0;
  }
  x = b.slice(x, range, counts);
  if (mode == kConstant) return fill ? pad_with_scalar(b, x, amounts, fill) : b.pad(x, amounts);
  element_count(pad_shape(x.shape(), amounts));
  for (size_t axis = 0; axis < x.rank() && mode != kEdge; ++axis) {
    int64_t& before = amounts.before[axis];
    int64_t& after = amounts.after[axis];
    if (before + after == 0 || (mode == kReflect && std::max(before, after) < counts[axis])) continue;
    x = pad_periodically(b, x, static_cast<int64_t>(axis), before, after, mode == kReflect);
    before = after = 0;
  }
  return pad_from_edges(b, x, amounts, mode == kEdge ? PadMode::kEdge : PadMode::kReflect);
}

Value pad(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Ints pads = op.get_ints_or_input("pads", 1);
  const Ints axes = op.has_input(3) ? distinct_axes(op.ints(3), x.rank()) : iota(x.rank());
  if (pads.size() != 2 * axes.size()) invalid("the pads ", pads, " do not suit the axes ", axes);
  Pad amounts{Ints(x.rank()), Ints(x.rank())};
  for (size_t i = 0; i < axes.size(); ++i) {
    amounts.before[axes[i]] = pads[i];
    amounts.after[axes[i]] = pads[axes.size() + i];
  }
  Value fill = op.opset() < 11 ? like(b, x, op.get_float("value", 0)) : op.optional_input(2);
  // PyTorch's exporter has written an empty tensor for a value that is not given.
  if (fill && fill.count() == 0) fill = {};
  return crop_and_pad(b, x, amounts, op.get_choice("mode", {"constant", "edge", "reflect", "wrap"}), fill);
}

Value center_crop_pad(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Shape sizes = op.ints(1);
  element_count(sizes);
  const Ints axes = axes_or_first(op.get_ints("axes"), sizes.size(), x.rank());
  Pad amounts{Ints(x.rank()), Ints(x.rank())};
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t growth = sizes[i] - x.shape()[axes[i]];
    amounts.before[axes[i]] = growth / 2;
    amounts.after[axes[i]] = growth - growth / 2;
  }
  return crop_and_pad(b, x, amounts, 0, {});
}

// The border is left, top, right and bottom. A `scale` is the result's height and width, and overrides the last two.
Value crop(Builder& b, const Operator& op) {
  const Ints& border = op.get_ints("border");
  const Ints& sizes = op.get_ints("scale");
  if (border.size() != 4 || (!sizes.empty() && sizes.size() != 2)) malformed("cannot crop by ", border, " to ", sizes);
  Value x = op.input(0);
  for (int i = 0; i < 2; ++i) {
    const int64_t start = border[1 - i];
    const int64_t rest = wrapping_sub(wrapping_sub(x.dim(2 + i), start), border[3 - i]);
    x = b.slice_axis(x, 2 + i, start, sizes.empty() ? rest : sizes[i]);
  }
  return x;
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"CenterCropPad", center_crop_pad},
    // The standard dropped these two in opset 10, and onnxruntime has kept them.
    {"Crop", crop},
    {"DynamicSlice", slice},
    {"Pad", pad},
    {"Slice", slice},
    {"Split", split},
});

}  // namespace

Family slicing_operators() { return kOperators; }

}  // namespace tensorlane::onnx
