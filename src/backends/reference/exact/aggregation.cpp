// The exact integer kernels of pooling, resizing, softmax and reductions.
#include <algorithm>
#include <cmath>

#include "backends/reference/exact/exact.h"
#include "graph/resize.h"
#include "numerics/fixed_point.h"
#include "numerics/fixed_point_rows.h"

namespace tensorlane::reference {
namespace {

// Runs the kernel for real numbers on the stored integers. Doubles hold their sums exactly.
template <class Kind>
Reals on_stored(const Kind& kind, const KernelCall& call) {
  const Tensor input = Tensor::of_reals({DType::kFloat64, call.input().shape()},
                                        read_reals({{call.input().dtype(), call.input().shape()}, call.input().bytes}));
  const Tensor output = Tensor::uninitialized({DType::kFloat64, call.output().shape()});
  compute(kind, {{&input, 1}, {&output, 1}, {}});
  return read_reals(output);
}

Ints less_zero_point(Ints stored, const KernelCall& call) {
  for (int64_t& value : stored) value -= call.output().type.element.zero_point();
  return stored;
}

// TFLite interpolates uint8 in float32, whose rounding decides the ties.
Ints unsigned_resize(const Resize& resize, const Ints& values, const Shape& in, const Shape& out) {
  const std::vector<ResizeTap> rows = resize_taps(resize, in[1], out[1]);
  const std::vector<ResizeTap> columns = resize_taps(resize, in[2], out[2]);
  Ints results;
  for (int64_t pixel = 0; pixel < out[0] * out[1] * out[2]; ++pixel) {
    const ResizeTap& y = rows[pixel / out[2] % out[1]];
    const ResizeTap& x = columns[pixel % out[2]];
    const float down = y.position - static_cast<float>(y.low);
    const float across = x.position - static_cast<float>(x.low);
    for (int64_t c = 0; c < in[3]; ++c) {
      const auto at = [&](int64_t row, int64_t column) {
        return static_cast<float>(values[((pixel / (out[1] * out[2]) * in[1] + row) * in[2] + column) * in[3] + c]);
      };
      const float mixed = at(y.low, x.low) * (1 - down) * (1 - across) + at(y.high, x.low) * down * (1 - across) +
                          at(y.low, x.high) * (1 - down) * across + at(y.high, x.high) * down * across;
      results.push_back(static_cast<int64_t>(std::floor(mixed + 0.5F)));
    }
  }
  return results;
}

}  // namespace

// TFLite averages the stored integers, so a tie rounds away from a stored 0 and not from a real 0.
Steps emulate(const Pool2d& pool, const KernelCall& call) {
  if (pool.op != PoolOp::kAverage || call.input().type.element != call.output().type.element) return {};
  Ints means;
  for (const double mean : on_stored(pool, call)) means.push_back(std::isnan(mean) ? 0 : std::llround(mean));
  return less_zero_point(means, call);
}

Steps emulate(const Resize& resize, const KernelCall& call) {
  if (!resize.linear) return {};
  const auto kernel = call.input().dtype() == DType::kUint8 ? unsigned_resize : approximate_resize;
  return less_zero_point(kernel(resize, read_integers(call.input()), call.input().shape(), call.output().shape()),
                         call);
}

Steps emulate(const Softmax& softmax, const KernelCall& call) {
  const ElementType& output = call.output().type.element;
  const int bits = 8 * static_cast<int>(size_of(output.dtype()));
  if (size_of(call.input().dtype()) != 1 || !spans_unit(output)) return {};
  Ints values = read_steps(call.input());
  const size_t length = call.input().shape().back();
  for (size_t first = 0; first < values.size(); first += length)
    fixed_softmax(std::span(values).subspan(first, length), softmax.scale_of(call.input().type.element), bits);
  return values;
}

Steps emulate(const Reduce& reduce, const KernelCall& call) {
  if (reduce.op == ReduceOp::kProduct) return approximate_product(reduce, read_steps(call.input()), call);
  if (reduce.op != ReduceOp::kMean && reduce.op != ReduceOp::kSum) return {};
  const auto count = static_cast<int64_t>(call.input().count() / call.output().count());
  FixedPoint factor(double{call.input().type.element.scale()} / call.output().type.element.scale());
  if (reduce.op == ReduceOp::kMean) factor = factor.divided_by(count);
  Ints results;
  for (const double sum : on_stored(Reduce{ReduceOp::kSum, reduce.axes}, call)) {
    const int64_t steps = static_cast<int64_t>(sum) - count * call.input().type.element.zero_point();
    results.push_back(factor.times(narrowed(steps)));
  }
  return results;
}

}  // namespace tensorlane::reference
