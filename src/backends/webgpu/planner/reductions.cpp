// Gives every reduction three axes, of which it reduces the middle one.
#include <algorithm>
#include <bit>

#include "backends/webgpu/planner/legalize.h"
#include "passes/rewrite.h"

namespace tensorlane::webgpu {
namespace {

// A row has one workgroup at most, so longer rows than these are reduced in two steps.
constexpr int64_t kLongestRow = int64_t{1} << 16;
constexpr int64_t kLongestOfFewRows = int64_t{1} << 13;
constexpr int64_t kFewGroups = 256;

Value as_rows(Builder& b, Value x, const Ints& axes) {
  const size_t first = axes.front();
  const size_t last = axes.back() + 1;
  Ints order = iota(x.rank());
  std::stable_partition(order.begin() + first, order.begin() + last,
                        [&](int64_t axis) { return !std::ranges::binary_search(axes, axis); });
  const int64_t size = element_count(permuted(x.shape(), axes));
  return b.reshape(b.transpose(x, order), {-1, size, count_between(x.shape(), last, x.rank())});
}

Value reduce_rows(Builder& b, ReduceOp op, Value x) {
  const auto [outer, size, inner] = x.dims<3>();
  if (size == 1) return x;
  if (size <= (outer * inner < kFewGroups ? kLongestOfFewRows : kLongestRow)) return b.reduce(op, x, {1}, true);
  const int64_t length = int64_t{2} << (std::bit_width(static_cast<uint64_t>(size)) / 2);
  const int64_t parts = divide_up(size, length);
  const Value padded = b.pad(x, {{0, 0, 0}, {0, parts * length - size, 0}, neutral_of(op, x.dtype())});
  const Value totals = b.reduce(op, b.reshape(padded, {outer * parts, length, inner}), {1}, true);
  return b.reduce(op, b.reshape(totals, {outer, parts, inner}), {1}, true);
}

}  // namespace

Values shape_reduction(Builder& b, const Node& node, const Values& inputs) {
  const auto* reduce = node.as<Reduce>();
  if (reduce == nullptr) return copy_node(b, node, inputs);
  const Value y = node.output();
  const bool is_mean = reduce->op == ReduceOp::kMean;
  Value x = as_rows(b, inputs[0], reduce->axes);
  // The sum of a mean must not wrap around.
  if (is_mean && !is_float(x.dtype())) x = b.convert(x, DType::kInt64);
  Value totals = reduce_rows(b, is_mean ? ReduceOp::kSum : reduce->op, x);
  if (is_mean) totals = b.convert(b.div(totals, b.scalar(static_cast<double>(x.dim(1)), x.element())), y.element());
  return {b.reshape(b.clamp(totals, node.bounds), y.shape())};
}

}  // namespace tensorlane::webgpu
