#include "ops/logarithms.h"

namespace tensorlane {

Value log_of_sum(Builder& b, Value powers, const Ints& axes, bool keep_axes) {
  const auto sum = [&](Value x) { return b.reduce(ReduceOp::kSum, x, axes, keep_axes); };
  const Value one = b.scalar(1, powers.element());
  const Value ones = b.unary(UnaryOp::kFloor, powers);
  const Value excess = b.add(sum(b.sub(powers, ones)), b.sub(sum(ones), one));
  // This is log1p. The second term puts back what adding 1 has rounded away.
  const Value total = b.add(excess, one);
  return b.add(b.unary(UnaryOp::kLog, total), b.div(b.sub(excess, b.sub(total, one)), total));
}

}  // namespace tensorlane
