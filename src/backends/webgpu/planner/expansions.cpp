// Writes the rarer nodes as views, arithmetic and reductions. Fusion puts those together again, so that a softmax is
// one kernel, and what compares every element with every other is never stored.
#include <algorithm>
#include <cmath>

#include "backends/webgpu/planner/legalize.h"
#include "base/error.h"
#include "graph/resize.h"
#include "passes/rewrite.h"

namespace tensorlane::webgpu {
namespace {

// With its result and the status, a concatenation of this many parts has the default number of storage buffers.
constexpr size_t kMostParts = 6;
constexpr double kMostPairs = 0x1p24;
constexpr int64_t kLongestResizedSide = int64_t{1} << 16;

// Gives 0 to count - 1, along an axis with `inner_axes` after it.
Value positions(Builder& b, int64_t count, size_t inner_axes = 0) {
  return b.reshape(b.emit(Cumsum{0, true}, {}, {{DType::kInt32, {count}}})[0], joined({count}, Shape(inner_axes, 1)));
}

Value integer(Builder& b, int64_t value, DType dtype = DType::kInt32) {
  return b.scalar(static_cast<double>(value), dtype);
}

Value all_of(Builder& b, Value p, Value q) { return b.binary(BinaryOp::kMin, p, q); }

Value any_of(Builder& b, Value p, Value q) { return b.binary(BinaryOp::kMax, p, q); }

Value resolved(Builder& b, Value indices, int64_t size, IndexRule rule) {
  return b.reshape(b.flat_index(b.reshape(indices, {-1, 1}), {{size}, {1}, rule}), indices.shape());
}

void require_few_pairs(int64_t count, int64_t partners) {
  if (static_cast<double>(count) * static_cast<double>(partners) > kMostPairs)
    unsupported("its shader would compare over 16 million pairs of elements");
}

Value as_rows(Builder& b, Value x, size_t axis) {
  const AxisSplit split(x.shape(), axis);
  return b.reshape(x, {split.outer, split.size, split.inner});
}

Value softmax(Builder& b, Value x) {
  const Value powers = b.unary(UnaryOp::kExp, b.sub(x, b.reduce(ReduceOp::kMax, x, {-1}, true)));
  return b.mul(powers, b.div(b.scalar(1), b.reduce(ReduceOp::kSum, powers, {-1}, true)));
}

Value arg_extreme(Builder& b, const ArgExtreme& extreme, Value input) {
  const Value x = as_rows(b, input, extreme.axis);
  const ReduceOp op = extreme.largest ? ReduceOp::kMax : ReduceOp::kMin;
  const Value numbers =
      is_float(x.dtype()) ? b.select(b.binary(BinaryOp::kEqual, x, x), x, b.scalar(neutral_of(op, x.dtype()))) : x;
  const Value is_best = b.binary(BinaryOp::kEqual, x, b.reduce(op, numbers, {1}, true));
  const Value none = integer(b, x.dim(1));
  const Value first = b.reduce(ReduceOp::kMin, b.select(is_best, positions(b, x.dim(1), 1), none), {1}, true);
  return b.select(b.binary(BinaryOp::kEqual, first, none), integer(b, 0), first);
}

// An element's rank is the number of those that come before it.
Value top_k(Builder& b, const TopK& top, Value x, int64_t k) {
  const int64_t size = x.dim(-1);
  require_few_pairs(x.count(), size);
  const Value own = b.reshape(x, {-1, size, 1});
  const Value other = b.reshape(x, {-1, 1, size});
  Value beats = b.binary(top.largest ? BinaryOp::kGreater : BinaryOp::kLess, other, own);
  Value ties = b.binary(BinaryOp::kEqual, other, own);
  if (is_float(x.dtype())) {
    const auto is_nan = [&](Value v) { return b.binary(BinaryOp::kNotEqual, v, v); };
    beats = any_of(b, beats, all_of(b, is_nan(own), b.binary(BinaryOp::kEqual, other, other)));
    ties = any_of(b, ties, all_of(b, is_nan(own), is_nan(other)));
  }
  const Value precedes =
      any_of(b, beats, all_of(b, ties, b.binary(BinaryOp::kLess, positions(b, size), positions(b, size, 1))));
  const Value ranks = b.reduce(ReduceOp::kSum, b.select(precedes, integer(b, 1), integer(b, 0)), {2}, false);
  const Value matches = b.binary(BinaryOp::kEqual, b.reshape(ranks, {-1, 1, size}), positions(b, k, 1));
  return b.reduce(ReduceOp::kSum, b.select(matches, positions(b, size), integer(b, 0)), {2}, false);
}

Value cumsum(Builder& b, const Cumsum& cumsum, Value x) {
  const AxisSplit split(x.shape(), cumsum.axis);
  require_few_pairs(x.count(), split.size);
  const Value counts = b.binary(cumsum.exclusive ? BinaryOp::kLess : BinaryOp::kLessEqual, positions(b, split.size, 1),
                                positions(b, split.size, 2));
  const Value terms =
      b.select(counts, b.reshape(x, {split.outer, 1, split.size, split.inner}), b.scalar(0, x.element()));
  return b.reduce(ReduceOp::kSum, terms, {2}, false);
}

// Each row looks for its own updates, since threads that wrote to one row would race.
Value scatter(Builder& b, const Scatter& scatter, const Values& inputs, const Shape& shape) {
  const int64_t count = inputs[1].count();
  const Value base = b.reshape(b.broadcast(inputs[0], shape), {shape[0], -1});
  const Value updates = b.reshape(inputs[2], {count, -1});
  require_few_pairs(scatter.reduction ? base.count() : shape[0], count);
  const Value given = b.reshape(inputs[1], {count, 1});
  Value rows = resolved(b, scatter.skips_negative ? b.clamp(given, {.min = 0}) : given, shape[0], IndexRule::kChecked);
  if (scatter.skips_negative)
    rows = b.select(b.binary(BinaryOp::kLess, given, b.scalar(0, given.element())), integer(b, -1), rows);
  const Value hits = b.binary(BinaryOp::kEqual, rows, positions(b, shape[0], 2));
  if (!scatter.reduction) {
    const Value last = b.reduce(ReduceOp::kMax, b.select(hits, positions(b, count, 1), integer(b, -1)), {1}, false);
    const Value found = b.gather(updates, b.reshape(b.clamp(last, {.min = 0}), {-1}), 0);
    return b.select(b.binary(BinaryOp::kLess, last, integer(b, 0)), base, found);
  }
  const ReduceOp op = *scatter.reduction;
  const Value parts = b.select(hits, updates, b.scalar(neutral_of(op, base.dtype()), base.element()));
  const Value totals = b.reduce(op, parts, {1}, false);
  if (op == ReduceOp::kSum) return b.add(base, totals);
  return op == ReduceOp::kProduct ? b.mul(base, totals)
                                  : b.binary(op == ReduceOp::kMax ? BinaryOp::kMax : BinaryOp::kMin, base, totals);
}

Value update_slice(Builder& b, const Values& inputs) {
  const Value x = inputs[0];
  Value update = inputs[1];
  Value is_inside;
  for (int64_t axis = 0; axis < std::ssize(x.shape()); ++axis) {
    const int64_t size = update.dim(axis);
    if (size == x.dim(axis)) continue;
    const Value given = b.convert(b.slice_axis(inputs[2], 0, axis, 1), DType::kInt64);
    const Value start =
        b.binary(BinaryOp::kMin, b.clamp(given, {.min = 0}), integer(b, x.dim(axis) - size, DType::kInt64));
    const Value offsets = b.sub(positions(b, x.dim(axis)), b.convert(start, DType::kInt32));
    const Value nearest = b.binary(BinaryOp::kMin, b.clamp(offsets, {.min = 0}), integer(b, size - 1));
    const Value fits =
        b.reshape(b.binary(BinaryOp::kEqual, offsets, nearest), joined({-1}, Shape(x.rank() - 1 - axis, 1)));
    is_inside = is_inside ? all_of(b, is_inside, fits) : fits;
    update = b.gather(update, nearest, axis);
  }
  return b.select(is_inside, update, x);
}

// For each pixel along one axis, where it comes from. One table holds all three, and so takes one binding.
struct Taps {
  Taps(Builder& b, const Resize& resize, int64_t from, int64_t to) {
    Reals numbers;
    if (std::max(from, to) > kLongestResizedSide) unsupported("a side of its image is over 65536 pixels");
    for (const ResizeTap& tap : resize_taps(resize, from, to))
      numbers.insert(numbers.end(), {static_cast<double>(tap.low), static_cast<double>(tap.high), tap.weight, 0});
    const Value all = b.constant(Tensor::of_reals({{}, {to, 4}}, numbers));
    low = b.convert(b.reshape(b.slice_axis(all, 1, 0, 1), {to}), DType::kInt32);
    high = b.convert(b.reshape(b.slice_axis(all, 1, 1, 1), {to}), DType::kInt32);
    weight = b.slice_axis(all, 1, 2, 1);
  }

  Value low;
  Value high;
  Value weight;
};

Value resize(Builder& b, const Resize& resize, Value x, const Shape& shape) {
  const Taps rows(b, resize, x.dim(1), shape[1]);
  const Taps columns(b, resize, x.dim(2), shape[2]);
  const auto pixels = [&](Value row, Value column) { return b.gather(b.gather(x, row, 1), column, 2); };
  if (!resize.linear) return pixels(rows.low, columns.low);
  // Each blend has one reader, so none is stored.
  const auto blend = [&](Value low, Value high, Value weight) {
    return b.add(b.mul(low, b.sub(b.scalar(1), weight)), b.mul(high, weight));
  };
  const auto across = [&](Value row) {
    return blend(pixels(row, columns.low), pixels(row, columns.high), columns.weight);
  };
  const Value upper = across(rows.low);
  return blend(upper, across(rows.high), b.expand_dims(rows.weight, 1));
}

Value concat(Builder& b, Values parts, int64_t axis) {
  while (parts.size() > kMostParts) {
    Values groups;
    for (size_t first = 0; first < parts.size(); first += kMostParts) {
      const auto group = std::span(parts).subspan(first, std::min(kMostParts, parts.size() - first));
      groups.push_back(b.concat({group.begin(), group.end()}, axis));
    }
    parts = groups;
  }
  return b.concat(parts, axis);
}

Value pool(Builder& b, const Node& node, Value x) {
  const Pool2d& pool = *node.as<Pool2d>();
  if (!is_global_pool(node)) return b.emit(pool, {x}, {node.output().type()})[0];
  if (pool.op == PoolOp::kAverage) return b.reduce(ReduceOp::kMean, x, {1, 2}, true);
  return b.reduce(ReduceOp::kMax, x, {1, 2}, true);
}

// Gives the result without its bounds, in any shape, or nothing if the node stays.
Value expansion_of(Builder& b, const Node& node, const Values& inputs) {
  const Value x = inputs[0];
  const Value y = node.output();
  if (node.as<Softmax>() != nullptr) return softmax(b, x);
  if (const auto* op = node.as<ArgExtreme>()) return b.convert(arg_extreme(b, *op, x), y.element());
  if (const auto* op = node.as<TopK>()) return top_k(b, *op, x, y.dim(-1));
  if (const auto* op = node.as<Cumsum>()) return cumsum(b, *op, x);
  if (const auto* op = node.as<Scatter>()) return scatter(b, *op, inputs, y.shape());
  if (node.as<UpdateSlice>() != nullptr) return update_slice(b, inputs);
  if (const auto* op = node.as<Resize>()) return resize(b, *op, x, y.shape());
  if (const auto* op = node.as<Concat>()) return concat(b, inputs, static_cast<int64_t>(op->axis));
  if (node.as<Pool2d>() != nullptr) return pool(b, node, x);
  if (const auto* op = node.as<Gather>())
    return b.gather(x, resolved(b, inputs[1], x.shape()[op->axis], op->rule), *op);
  return {};
}

// An integer result is bounded before it wraps around.
Value bounded_integers(Builder& b, const Node& node, Values inputs) {
  for (Value& x : inputs) x = b.convert(x, DType::kInt64);
  const Value wide = b.emit(node.op, inputs, {{DType::kInt64, node.output().shape()}})[0];
  const auto [min, max] = stored_range(node.output().element(), node.bounds);
  const Value least = b.binary(BinaryOp::kMax, wide, integer(b, min, DType::kInt64));
  return b.convert(b.binary(BinaryOp::kMin, least, integer(b, max, DType::kInt64)), node.output().element());
}

}  // namespace

Values expand_node(Builder& b, const Node& node, const Values& inputs) {
  const Value y = node.output();
  if (const Value expansion = expansion_of(b, node, inputs))
    return {b.clamp(b.reshape(expansion, y.shape()), node.bounds)};
  const bool may_wrap = node.as<Binary>() != nullptr && is_integer(y.dtype()) && size_of(y.dtype()) < 8;
  if (may_wrap && !node.bounds.is_open()) return {bounded_integers(b, node, inputs)};
  return copy_node(b, node, inputs);
}

}  // namespace tensorlane::webgpu
