#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "backends/reference/kernels.h"
#include "graph/shape_rules.h"
#include "numerics/accumulate.h"
#include "numerics/order.h"

namespace tensorlane::reference {
namespace {

template <class T>
std::vector<T> reduce_all(const Reduce& reduce, const std::vector<T>& input, T lowest, T highest,
                          const KernelCall& call) {
  std::vector<T> totals(call.output().count(), neutral(reduce.op, lowest, highest));
  const Shape& shape = call.input().shape();
  StridedWalk target(shape, broadcast_strides(reduce_shape(shape, reduce.axes, true), shape));
  for (const T x : input) {
    T& total = totals[target.next()];
    total = accumulate(reduce.op, total, x);
  }
  if (const size_t count = input.size() / totals.size(); reduce.op == ReduceOp::kMean && count > 0) {
    for (T& total : totals) total /= static_cast<T>(count);
  }
  return totals;
}

// Makes uint64s sort as the int64s that hold them do, and back.
Ints with_signs_flipped(Ints values) {
  for (int64_t& value : values) value ^= INT64_MIN;
  return values;
}

template <class T>
Ints find_extremes(std::span<T> values, const AxisSplit& split, bool largest) {
  Ints positions;
  for (int64_t lane = 0; lane < split.outer * split.inner; ++lane) {
    const T* first = &values[lane / split.inner * split.size * split.inner + lane % split.inner];
    int64_t position = 0;
    T best = *first;
    for (int64_t i = 1; i < split.size; ++i) {
      const T value = first[i * split.inner];
      if ((largest ? value > best : value < best) || (std::isnan(best) && !std::isnan(value))) {
        best = value;
        position = i;
      }
    }
    positions.push_back(position);
  }
  return positions;
}

template <class T>
std::vector<T> running_sums(std::vector<T> values, const AxisSplit& split, bool exclusive) {
  for (int64_t lane = 0; lane < split.outer * split.inner; ++lane) {
    T* first = &values[lane / split.inner * split.size * split.inner + lane % split.inner];
    T total = 0;
    for (int64_t i = 0; i < split.size; ++i) {
      const T before = std::exchange(total, accumulate(ReduceOp::kSum, total, first[i * split.inner]));
      first[i * split.inner] = exclusive ? before : total;
    }
  }
  return values;
}

}  // namespace

void compute(const Softmax& /*softmax*/, const KernelCall& call) {
  Reals values = read_reals(call.input());
  const size_t length = call.input().shape().back();
  for (size_t first = 0; first < values.size(); first += length) {
    const std::span<double> row = std::span(values).subspan(first, length);
    const double peak = std::ranges::max(row);
    double sum = 0;
    for (double& x : row) sum += x = std::exp(x - peak);
    for (double& x : row) x /= sum;
  }
  call.finish(values);
}

void compute(const Reduce& reduce, const KernelCall& call) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (call.is_real()) return call.finish(reduce_all(reduce, read_reals(call.input()), -kInfinity, kInfinity, call));
  const Ints values = read_integers(call.input());
  if (call.input().dtype() == DType::kUint64 && (reduce.op == ReduceOp::kMax || reduce.op == ReduceOp::kMin)) {
    return call.finish(
        with_signs_flipped(reduce_all<int64_t>(reduce, with_signs_flipped(values), INT64_MIN, INT64_MAX, call)));
  }
  const auto [min, max] = range_of(call.input().dtype());
  call.finish(reduce_all(reduce, values, min, max, call));
}

void compute(const ArgExtreme& extreme, const KernelCall& call) {
  const Tensor& x = call.input();
  const auto find = [&](auto values) {
    call.finish(find_extremes(std::span(values), AxisSplit(x.shape(), extreme.axis), extreme.largest));
  };
  switch (x.dtype()) {
    case DType::kFloat32: return find(x.bytes.as<float>());
    case DType::kInt8: return find(x.bytes.as<int8_t>());
    case DType::kUint8: return find(x.bytes.as<uint8_t>());
    case DType::kInt64: return find(x.bytes.as<int64_t>());
    case DType::kUint64: return find(with_signs_flipped(read_integers(x)));
    default: return find(read_reals(x));
  }
}

void compute(const TopK& top, const KernelCall& call) {
  Ints keys = order_keys(call.input());
  if (!top.largest) {
    // NaN has the least key, and keeps it.
    const bool has_nan = is_float(call.input().dtype());
    for (int64_t& key : keys) key = has_nan && key == INT64_MIN ? key : ~key;
  }
  const size_t length = call.input().shape().back();
  int32_t* to = call.output().bytes.as<int32_t>().data();
  for (size_t first = 0; first < keys.size(); first += length) {
    for (const int64_t position :
         descending_order(std::span(keys).subspan(first, length), call.output().shape().back()))
      *to++ = static_cast<int32_t>(position);
  }
}

void compute(const Cumsum& cumsum, const KernelCall& call) {
  const AxisSplit split(call.input().shape(), cumsum.axis);
  if (call.is_real()) return call.finish(running_sums(read_reals(call.input()), split, cumsum.exclusive));
  call.finish(running_sums(read_integers(call.input()), split, cumsum.exclusive));
}

}  // namespace tensorlane::reference
