// Translates reductions, argmax and argmin, and cumulative sums.
#include <algorithm>

#include "base/error.h"
#include "export/tosa/site.h"

namespace tensorlane::tosa {
namespace {

Term reduce_axes(Code code, Term x, const Ints& axes) {
  for (const int64_t axis : axes) x = reduce(code, x, axis);
  return x;
}

// REDUCE_PRODUCT takes no integers, so halves are multiplied until one element is left.
Term integer_product(Term x, const Ints& axes) {
  for (const int64_t axis : axes) {
    while (x.shape()[axis] > 1) {
      const int64_t half = (x.shape()[axis] + 1) / 2;
      x = pad_axis(x, axis, 0, x.shape()[axis] % 2, 1);
      x = slice_axis(x, axis, 0, half) * slice_axis(x, axis, half, half);
    }
  }
  return x;
}

Term reduce_keeping_axes(const Reduce& reduction, const Site& site) {
  const auto& [op, axes] = reduction;
  const Term x = site.input();
  if (op == ReduceOp::kMax || op == ReduceOp::kMin) {
    if (site.element() != site.result()) return {};
    const bool is_max = op == ReduceOp::kMax;
    if (x.type() == Type::BOOL) return reduce_axes(is_max ? Code::REDUCE_ANY : Code::REDUCE_ALL, x, axes);
    return site.bounded(reduce_axes(is_max ? Code::REDUCE_MAX : Code::REDUCE_MIN, x, axes));
  }
  const int64_t count = op == ReduceOp::kMean ? element_count(x.shape()) / element_count(site.shape()) : 1;
  if (site.is_float()) {
    const Term total = reduce_axes(op == ReduceOp::kProduct ? Code::REDUCE_PRODUCT : Code::REDUCE_SUM, x, axes);
    return site.bounded(count == 1 ? total : total * (1 / static_cast<double>(count)));
  }
  if (site.is_quantized()) {
    if (op == ReduceOp::kProduct) unsupported("TOSA cannot round a quantized product as TFLite does");
    if (x.type() == Type::INT32) return {};
    const FixedPoint factor(double{site.element().scale()} / site.result().scale());
    return site.requantize(reduce_axes(Code::REDUCE_SUM, site.centered(), axes), factor.divided_by(count));
  }
  if (op == ReduceOp::kMean && x.type() == Type::INT32 && count > 1) {
    // The sum may not fit int32, so the quotients and the remainders are summed apart.
    const auto divisor = static_cast<double>(count);
    const Term quotients = apply(Code::INTDIV, x, divisor);
    const Term rest = reduce_axes(Code::REDUCE_SUM, x - quotients * divisor, axes);
    const Term carried = apply(Code::INTDIV, rest, divisor);
    const Term whole = reduce_axes(Code::REDUCE_SUM, quotients, axes) + carried;
    const Term part = rest - carried * divisor;
    if (count > 46340) unsupported("the mean of so many integers may not fit int32");
    return site.bounded(whole + cast(both(less(whole, 0), less(0, part)), Type::INT32) -
                        cast(both(less(0, whole), less(part, 0)), Type::INT32));
  }
  Term total = op == ReduceOp::kProduct ? integer_product(site.centered(), axes)
                                        : reduce_axes(Code::REDUCE_SUM, site.centered(), axes);
  if (count > 1) total = apply(Code::INTDIV, total, static_cast<double>(count));
  return site.bounded(wrapped(total, site.result().dtype()));
}

}  // namespace

Term compute(const Reduce& reduction, const Site& site) {
  const Term y = reduce_keeping_axes(reduction, site);
  return y ? reshape(y, site.shape()) : y;
}

// Each round doubles the number of elements that every sum covers.
Term compute(const Cumsum& cumsum, const Site& site) {
  if (site.is_quantized()) return {};
  Term x = site.is_float() ? site.input() : site.centered();
  const int64_t size = x.shape()[cumsum.axis];
  const auto delayed = [&](int64_t steps) {
    return slice_axis(pad_axis(x, cumsum.axis, steps, 0), cumsum.axis, 0, size);
  };
  if (cumsum.exclusive) x = delayed(1);
  for (int64_t steps = 1; steps < size; steps *= 2) x = x + delayed(steps);
  return site.bounded(site.is_float() ? x : wrapped(x, site.result().dtype()));
}

Term translate(const ArgExtreme& extreme, const Site& site) {
  if (site.element().is_per_channel()) unsupported("only weights can have a scale for each channel");
  Term x = site.input();
  if (site.is_float()) x = cast(x, Type::FP32);
  if (x.type() == Type::BOOL) x = cast(x, Type::INT8);
  if (!extreme.largest) x = apply(site.is_float() ? Code::NEGATE : Code::BITWISE_NOT, x);
  // ARGMAX takes no int32, but it can find the first of the largest.
  if (x.type() == Type::INT32) x = cast(equal(x, reduce(Code::REDUCE_MAX, x, extreme.axis)), Type::INT8);
  const auto attribute =
      fb::CreateArgMaxAttribute(site.w.file(), static_cast<int32_t>(extreme.axis), fb::NanPropagationMode::IGNORE);
  return wrapped(site.w.emit(Code::ARGMAX, {x}, Type::INT32, site.shape(), attribute.Union()), site.result().dtype());
}

}  // namespace tensorlane::tosa
