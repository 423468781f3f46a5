// Operators that cut boxes out of a tensor.
#include "ops/slicing.h"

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

// A subscript of single indices and whole axes, as `x[:, i]` is, gives one shape whatever the indices are. So a loop
// can compile it. This gives nothing for any other.
Value pick_at_run_time(Builder& b, const Operator& op, const fb::StridedSliceOptions& options) {
  Value x = op.input(0);
  const Value begins = op.input(1);
  const int64_t count = begins.count();
  if (begins.is_constant() || begins.dtype() != DType::kInt32 || count > std::ssize(x.shape()) || x.count() == 0 ||
      op.input(2).type() != begins.type() || op.input(3).type() != begins.type() ||
      constant_integers(op.input(3)) != Ints(count, 1) || (options.ellipsis_mask() | options.new_axis_mask()) != 0 ||
      options.offset())
    return {};
  for (int64_t axis = count; axis-- > 0;) {
    const auto has = [&](int32_t mask) { return (mask >> axis & 1) != 0; };
    const bool is_picked = has(options.shrink_axis_mask());
    if (is_picked ? has(options.begin_mask()) : !has(options.begin_mask() & options.end_mask())) return {};
    if (!is_picked) continue;
    const Value index = b.reshape(b.slice_axis(b.reshape(begins, {count}), 0, axis, 1), {});
    x = b.gather(x, index, {.axis = static_cast<size_t>(axis), .rule = IndexRule::kWrapped});
  }
  return x;
}

Value strided_slice(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::StridedSliceOptions>();
  if (const Value picked = pick_at_run_time(b, op, options)) return picked;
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
