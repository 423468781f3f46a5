#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "backends/reference/kernels.h"
#include "graph/accumulate.h"
#include "graph/shape_rules.h"

namespace tensorlane::reference {
namespace {

template <class T>
void reduce_all(const Reduce& reduce, const std::vector<T>& input, T lowest, T highest, const Call& call) {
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
  call.finish(totals);
}

}  // namespace

void compute(const Softmax& /*softmax*/, const Call& call) {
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

void compute(const Reduce& reduce, const Call& call) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (call.is_real()) return reduce_all(reduce, read_reals(call.input()), -kInfinity, kInfinity, call);
  const auto [min, max] = range_of(call.input().dtype());
  reduce_all(reduce, read_integers(call.input()), min, max, call);
}

}  // namespace tensorlane::reference
