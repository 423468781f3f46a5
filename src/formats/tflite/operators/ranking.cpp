// Operators that find where values are.
#include <algorithm>
#include <map>

#include "base/budget.h"
#include "formats/tflite/lowering.h"
#include "graph/shape_rules.h"
#include "numerics/order.h"

namespace tensorlane::tflite {
namespace {

template <bool kLargest>
Value arg_extreme(Builder& b, const Operator& op) {
  // The stored integers are in the same order as what they mean.
  const Value x = b.reinterpret(op.input(0), op.input(0).dtype());
  return b.arg_extreme(x, op.integer(1), kLargest, op.declared_output().dtype());
}

Values top_k(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const int64_t k = op.integer(1);
  const size_t length = x.dim(-1);
  if (k < 0 || k > x.dim(-1)) invalid("cannot take the top ", k, " of ", x.shape());
  const Shape shape = joined(axes_between(x.shape(), 0, x.rank() - 1), {k});
  const Value positions = b.opaque_one({x}, {DType::kInt32, shape}, [=](Tensors in, Tensors out) {
    const Ints keys = order_keys(in[0]);
    Ints all;
    for (size_t first = 0; first < keys.size(); first += length) {
      all = joined(std::move(all), descending_order(std::span(keys).subspan(first, length), k));
    }
    write_integers(all, out[0]);
  });
  return {b.gather(x, positions, -1, x.rank() - 1), b.convert(positions, op.declared_output(1).dtype())};
}

Values unique(Builder& b, const Operator& op) {
  op.interpret_unless_constant({0});
  const Value x = op.input(0);
  x.require_rank(1);
  charge_work(32 * static_cast<double>(x.count()));
  std::map<int64_t, int64_t> numbers;
  Ints firsts;
  Ints indices;
  for (const int64_t key : order_keys(op.known(0))) {
    const auto [entry, is_new] = numbers.emplace(key, std::ssize(firsts));
    if (is_new) firsts.push_back(std::ssize(indices));
    indices.push_back(entry->second);
  }
  return {b.gather(x, b.indices(firsts), 0), b.convert(b.indices(indices), op.declared_output(1).dtype())};
}

Value where(Builder& b, const Operator& op) {
  op.interpret_unless_constant({0});
  const Shape& shape = op.input(0).shape();
  const Ints strides = strides_of(shape);
  charge_work(4 * static_cast<double>(op.input(0).count()) * static_cast<double>(shape.size()));
  const Reals values = read_reals(op.known(0));
  Ints coordinates;
  int64_t count = 0;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (values[i] == 0) continue;
    for (size_t axis = 0; axis < shape.size(); ++axis) coordinates.push_back(i / strides[axis] % shape[axis]);
    ++count;
  }
  return b.constant(Tensor::of_integers({DType::kInt64, {count, std::ssize(shape)}}, coordinates));
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::ARG_MAX, arg_extreme<true>},
    {Code::ARG_MIN, arg_extreme<false>},
    {Code::TOPK_V2, top_k},
    {Code::UNIQUE, unique},
    {Code::WHERE, where},
});

}  // namespace

Family ranking_operators() { return kOperators; }

}  // namespace tensorlane::tflite
