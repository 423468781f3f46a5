// Operators that cut boxes out of a tensor.
#include <algorithm>
#include <bit>

#include "formats/tflite/lowering.h"
#include "graph/shape_rules.h"

namespace tensorlane::tflite {
namespace {

// A start that is computed at run time tends to be new each time, so it is not worth a stage of its own.
Value slice(Builder& b, const Operator& op) {
  op.interpret_unless_constant({1, 2});
  const Value x = op.input(0);
  const Ints starts = op.ints(1, x.rank());
  Shape counts = op.ints(2, x.rank());
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (counts[axis] == -1 && starts[axis] >= 0) counts[axis] = x.shape()[axis] - starts[axis];
  }
  return b.slice(x, {starts, Ints(x.rank(), 1)}, counts);
}

// One entry of a Python-style subscript.
struct Subscript {
  std::optional<int64_t> begin{};
  std::optional<int64_t> end{};
  int64_t stride = 1;
  // Whether the end is an offset from the beginning.
  bool relative = false;

  // Returns the first index and the count.
  std::pair<int64_t, int64_t> resolve(int64_t size) const {
    if (stride == 0 || std::abs(stride) > INT32_MAX) invalid("a slice cannot have the stride ", stride);
    const int64_t low = stride > 0 ? 0 : -1;
    const int64_t high = size + low;
    const auto place = [&](int64_t at) { return std::clamp(at < 0 ? at + size : at, low, high); };
    const int64_t first = begin ? place(*begin) : stride > 0 ? low : high;
    int64_t last = stride > 0 ? high : low;
    if (end) last = relative ? std::clamp(first + std::clamp(*end, -size, size), low, high) : place(*end);
    const int64_t distance = stride > 0 ? last - first : first - last;
    if (distance <= 0) return {0, 0};
    return {first, (distance - 1) / std::abs(stride) + 1};
  }
};

Value strided_slice(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::StridedSliceOptions>();
  op.interpret_unless_constant({1, 2, 3});
  const Value x = op.input(0);
  const Ints begins = op.ints(1);
  const Ints ends = op.ints(2, begins.size());
  const Ints strides = op.ints(3, begins.size());
  if (begins.size() >= 32) invalid("a subscript cannot have ", begins.size(), " entries");
  Slice range;
  Shape counts;
  Shape shape;
  const auto take = [&](const Subscript& subscript) {
    const auto [first, count] = subscript.resolve(x.dim(std::ssize(counts)));
    range.starts.push_back(first);
    range.strides.push_back(subscript.stride);
    return counts.emplace_back(count);
  };
  for (size_t i = 0; i < begins.size(); ++i) {
    const auto has = [&](uint32_t mask) { return (mask >> i & 1) != 0; };
    const auto unless = [&](uint32_t mask, int64_t at) { return has(mask) ? std::nullopt : std::optional(at); };
    if (has(options.ellipsis_mask())) {
      const uint32_t later = (1U << begins.size()) - (2U << i);
      const size_t named = std::popcount(later & ~options.new_axis_mask());
      while (counts.size() + named < x.rank()) shape.push_back(take({}));
    } else if (has(options.new_axis_mask())) {
      shape.push_back(1);
    } else if (has(options.shrink_axis_mask())) {
      const int64_t size = x.dim(std::ssize(counts));
      const int64_t index = has(options.begin_mask()) ? 0 : begins[i];
      if (index < -size || index >= size) invalid("the index ", index, " is out of range for an axis of size ", size);
      take({index, 1, 1, true});
    } else {
      shape.push_back(take({unless(options.begin_mask(), begins[i]), unless(options.end_mask(), ends[i]), strides[i],
                            options.offset()}));
    }
  }
  while (counts.size() < x.rank()) shape.push_back(take({}));
  return b.reshape(b.slice(x, range, counts), shape);
}

Values split_into(Builder& b, Value x, int64_t axis, const Ints& sizes) {
  Values parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    parts.push_back(b.slice_axis(x, axis, start, size));
    start += size;
  }
  if (start != x.dim(axis)) invalid("cannot split axis ", axis, " of ", x.shape(), " into ", sizes);
  return parts;
}

Values split(Builder& b, const Operator& op) {
  const Value x = op.input(1);
  const int64_t axis = op.integer(0);
  const size_t count = std::max<size_t>(op.output_count(), 1);
  return split_into(b, x, axis, Ints(count, x.dim(axis) / static_cast<int64_t>(count)));
}

Values split_v(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const int64_t axis = op.integer(2);
  Ints sizes = op.ints(1, op.output_count());
  if (const auto rest = std::ranges::find(sizes, -1); rest != sizes.end()) {
    int64_t left = x.dim(axis);
    for (const int64_t size : sizes) left -= std::clamp<int64_t>(size, 0, INT32_MAX);
    *rest = left;
  }
  return split_into(b, x, axis, sizes);
}

Values unpack(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const int64_t axis = op.options<fb::UnpackOptions>().axis();
  Values parts = split_into(b, x, axis, Ints(op.output_count(), 1));
  for (Value& part : parts) part = b.reshape(part, reduce_shape(x.shape(), {axis}, false));
  return parts;
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::SLICE, slice},
    {Code::SPLIT, split},
    {Code::SPLIT_V, split_v},
    {Code::STRIDED_SLICE, strided_slice},
    {Code::UNPACK, unpack},
});

}  // namespace

Family slicing_operators() { return kOperators; }

}  // namespace tensorlane::tflite
