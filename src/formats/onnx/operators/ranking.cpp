// Operators that find where values are. The shapes of most of their results follow the data.
#include "ops/ranking.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/budget.h"
#include "formats/onnx/operators/formulas.h"
#include "numerics/order.h"

namespace tensorlane::onnx {
namespace {

Values top_k(Builder& b, const Operator& op) {
  const int64_t k = op.opset() < 10 ? op.get_int("k") : op.integer(1);
  const auto [values, positions] = top_values(b, op.input(0), k, op.get_int("axis", -1), op.get_flag("largest", true));
  return {values, b.convert(positions, DType::kInt64)};
}

Value coordinates_of_nonzero(Builder& b, Value x) {
  return b.constant(find_nonzero(b.convert(x, DType::kBool).constant().tensor()));
}

// onnxruntime takes a scalar for a list of one.
Value non_zero(Builder& b, const Operator& op) {
  op.interpret_unless_constant({0});
  const Value x = op.input(0);
  return b.swap_last_axes(coordinates_of_nonzero(b, x.rank() == 0 ? b.reshape(x, {1}) : x));
}

// Without an axis, the input is flattened.
Value along_axis_or_flat(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  return op.has("axis") ? x : b.reshape(x, {x.count()});
}

Value compress(Builder& b, const Operator& op) {
  op.interpret_unless_constant({1});
  const Value x = along_axis_or_flat(b, op);
  const int64_t axis = op.get_int("axis", 0);
  const auto [length] = op.input(1).dims<1>();
  const Value kept = coordinates_of_nonzero(b, b.slice_axis(op.input(1), 0, 0, std::min(length, x.dim(axis))));
  return b.gather(x, b.reshape(kept, {kept.count()}), axis);
}

Values unique(Builder& b, const Operator& op) {
  op.interpret_unless_constant({0});
  const Value x = along_axis_or_flat(b, op);
  if (x.dtype() >= DType::kString) unsupported("it is not supported for ", x.dtype());
  const int64_t axis = op.get_int("axis", 0);
  const auto [outer, size, inner] = AxisSplit(x.shape(), resolve_axis(axis, x.rank()));
  charge_work(256 * static_cast<double>(size + x.count()));
  const Ints keys = order_keys(b.transpose(b.reshape(x, {outer, size, inner}), {1, 0, 2}).constant().tensor());
  // For each distinct slice, in ascending order, this lists where it is.
  std::map<Ints, Ints> places;
  for (int64_t i = 0; i < size; ++i) {
    const std::span slice = std::span(keys).subspan(i * outer * inner, outer * inner);
    places[{slice.begin(), slice.end()}].push_back(i);
  }
  std::vector<const Ints*> groups;
  Ints precedence;
  for (const auto& [slice, group] : places) {
    precedence.push_back(op.get_flag("sorted", true) ? -std::ssize(groups) : -group[0]);
    groups.push_back(&group);
  }
  Ints firsts;
  Ints counts;
  Ints numbers(size);
  for (const int64_t next : descending_order(precedence, groups.size())) {
    for (const int64_t place : *groups[next]) numbers[place] = std::ssize(firsts);
    firsts.push_back(groups[next]->front());
    counts.push_back(std::ssize(*groups[next]));
  }
  const auto list = [&](const Ints& values) { return int64s(b, values, {std::ssize(values)}); };
  return {b.gather(x, list(firsts), axis), list(firsts), list(numbers), list(counts)};
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"Compress", compress},
    {"NonZero", non_zero},
    {"TopK", top_k},
    {"Unique", unique},
});

}  // namespace

Family ranking_operators() { return kOperators; }

}  // namespace tensorlane::onnx
