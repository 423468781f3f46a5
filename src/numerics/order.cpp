#include "numerics/order.h"

#include <algorithm>
#include <bit>

#include "base/budget.h"

namespace tensorlane {

Ints order_keys(const Tensor& tensor) {
  if (is_float(tensor.dtype())) {
    const Reals values = read_reals(tensor);
    Ints keys(values.size());
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = order_key(values[i]);
    return keys;
  }
  Ints keys = read_integers(tensor);
  if (tensor.dtype() == DType::kUint64) {
    for (int64_t& key : keys) key ^= INT64_MIN;
  }
  return keys;
}

Tournament::Tournament(size_t count) : leaves_(std::bit_ceil(count)) {
  charge_work(4 * static_cast<double>(count));
  tree_.assign(2 * leaves_, kOut);
}

void Tournament::play() {
  int64_t* const tree = tree_.data();
  for (size_t node = leaves_; --node > 0;) tree[node] = std::max(tree[2 * node], tree[2 * node + 1]);
}

size_t Tournament::best() const {
  size_t node = 1;
  while (node < leaves_) node = 2 * node + (tree_[2 * node] == tree_[1] ? 0 : 1);
  return node - leaves_;
}

void Tournament::replace(size_t position, int64_t key) {
  int64_t* const tree = tree_.data();
  for (size_t node = leaves_ + position; node > 0; node /= 2) {
    tree[node] = key;
    key = std::max(key, tree[node ^ 1]);
  }
}

Ints descending_order(std::span<const int64_t> keys, size_t count) {
  Tournament ranking(keys.size());
  std::ranges::copy(keys, ranking.keys());
  ranking.play();
  Ints order(std::min(count, keys.size()));
  size_t done = 0;
  for (; done < order.size() && ranking.best_key() != Tournament::kOut; ++done) {
    const size_t best = ranking.best();
    order[done] = static_cast<int64_t>(best);
    ranking.replace(best, Tournament::kOut);
  }
  for (size_t i = 0; done < order.size(); ++i) {
    if (keys[i] == Tournament::kOut) order[done++] = static_cast<int64_t>(i);
  }
  return order;
}

}  // namespace tensorlane
