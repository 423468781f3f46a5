// Sorts values of any type, by way of integers that are in the same order.
#pragma once

#include <bit>
#include <cmath>

#include "graph/tensor.h"

namespace tensorlane {

// Gives an integer that sorts as the value does. NaN is below everything, and the two zeros are equal.
inline int64_t order_key(double value) {
  const auto size = std::bit_cast<int64_t>(std::fabs(value));
  return std::isnan(value) ? INT64_MIN : value < 0 ? -size : size;
}
Ints order_keys(const Tensor& tensor);

// Gives the positions of the `count` largest keys, from the largest down. Equal keys keep their order.
Ints descending_order(std::span<const int64_t> keys, size_t count);

// Finds the largest key again and again while keys change. It takes linear time to start, and has no branch that
// depends on a key.
class Tournament {
 public:
  // The key of a position that no longer takes part.
  static constexpr int64_t kOut = INT64_MIN;

  // Fill the keys, and then call `play`.
  explicit Tournament(size_t count);
  int64_t* keys() { return &tree_[leaves_]; }
  void play();

  int64_t best_key() const { return tree_[1]; }
  // The first position that has that key.
  size_t best() const;
  void replace(size_t position, int64_t key);

 private:
  size_t leaves_;
  // Each node has the larger key of its two children. The root is at 1.
  Ints tree_;
};

}  // namespace tensorlane
