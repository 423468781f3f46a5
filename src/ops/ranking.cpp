#include "ops/ranking.h"

#include <map>
#include <utility>

#include "base/budget.h"
#include "numerics/order.h"

namespace tensorlane {

std::array<Value, 2> top_values(Builder& b, Value x, int64_t k, int64_t axis, bool largest) {
  Ints swapped = iota(x.rank());
  const size_t resolved = resolve_axis(axis, x.rank());
  std::swap(swapped[resolved], swapped.back());
  const Value rows = b.transpose(x, swapped);
  const Value positions = b.top_k(rows, k, largest);
  return {b.transpose(b.gather(rows, positions, -1, x.rank() - 1), swapped), b.transpose(positions, swapped)};
}

Distinct find_distinct(const Tensor& x) {
  charge_work(32 * static_cast<double>(x.count()));
  std::map<int64_t, int64_t> seen;
  Distinct distinct;
  for (const int64_t key : order_keys(x)) {
    const auto [entry, is_new] = seen.emplace(key, std::ssize(distinct.firsts));
    if (is_new) distinct.firsts.push_back(std::ssize(distinct.numbers));
    distinct.numbers.push_back(entry->second);
  }
  return distinct;
}

Tensor find_nonzero(const Tensor& x) {
  const Shape& shape = x.shape();
  const Ints strides = strides_of(shape);
  charge_work(4 * static_cast<double>(x.count()) * static_cast<double>(shape.size()));
  const Reals values = read_reals(x);
  Ints coordinates;
  int64_t count = 0;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (values[i] == 0) continue;
    for (size_t axis = 0; axis < shape.size(); ++axis) coordinates.push_back(i / strides[axis] % shape[axis]);
    ++count;
  }
  return Tensor::of_integers({DType::kInt64, {count, std::ssize(shape)}}, coordinates);
}

}  // namespace tensorlane
