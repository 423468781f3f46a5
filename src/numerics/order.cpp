#include "numerics/order.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tensorlane {

int64_t order_key(double value) {
  if (std::isnan(value)) return INT64_MIN;
  const auto size = std::bit_cast<int64_t>(std::fabs(value));
  return value < 0 ? -size : size;
}

Ints order_keys(const Tensor& tensor) {
  if (is_float(tensor.dtype())) {
    Ints keys;
    for (const double value : read_reals(tensor)) keys.push_back(order_key(value));
    return keys;
  }
  Ints keys = read_integers(tensor);
  if (tensor.dtype() == DType::kUint64) {
    for (int64_t& key : keys) key ^= INT64_MIN;
  }
  return keys;
}

Ints descending_order(std::span<const int64_t> keys, size_t count) {
  Ints order = iota(keys.size());
  count = std::min(count, keys.size());
  std::ranges::partial_sort(order, order.begin() + static_cast<ptrdiff_t>(count),
                            [&](int64_t a, int64_t b) { return keys[a] != keys[b] ? keys[a] > keys[b] : a < b; });
  order.resize(count);
  return order;
}

}  // namespace tensorlane
