// Operators that find where values are.
#include <algorithm>
#include <cmath>
#include <map>

#include "formats/tflite/lowering.h"
#include "formats/tflite/numerics/order.h"
#include "graph/shape_rules.h"

namespace tensorlane::tflite {
namespace {

// The first extreme wins. As in LiteRT, a NaN that comes first wins along the last axis, and along no other.
template <class T>
Ints find_extremes(std::span<T> values, const AxisSplit& split, bool largest) {
  Ints positions;
  for (int64_t lane = 0; lane < split.outer * split.inner; ++lane) {
    const T* first = &values[lane / split.inner * split.size * split.inner + lane % split.inner];
    int64_t position = 0;
    T best = *first;
    for (int64_t i = 1; i < split.size; ++i) {
      const T value = first[i * split.inner];
      if ((largest ? value > best : value < best) || (split.inner > 1 && std::isnan(best) && !std::isnan(value))) {
        best = value;
        position = i;
      }
    }
    positions.push_back(position);
  }
  return positions;
}

template <bool kLargest>
Value arg_extreme(Builder& b, const Operator& op) {
  const Value x = is_float(op.input(0).dtype()) ? b.dequantize(op.input(0)) : op.input(0);
  const size_t axis = resolve_axis(op.integer(1), x.rank());
  const TensorType type{op.declared_output().dtype(), reduce_shape(x.shape(), {static_cast<int64_t>(axis)}, false)};
  if (x.shape()[axis] == 0) return b.zeros(type);
  return b.opaque_one({x}, type, [split = AxisSplit(x.shape(), axis)](Tensors in, Tensors out) {
    const auto find = [&](auto values) { write_integers(find_extremes(values, split, kLargest), out[0]); };
    switch (in[0].dtype()) {
      case DType::kFloat32: return find(in[0].bytes.as<float>());
      case DType::kInt8: return find(in[0].bytes.as<int8_t>());
      case DType::kUint8: return find(in[0].bytes.as<uint8_t>());
      default: Ints keys = order_keys(in[0]); find(std::span(keys));
    }
  });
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
