// Sorts values of any type, by way of integers that are in the same order.
#pragma once

#include "graph/tensor.h"

namespace tensorlane {

// Gives an integer that sorts as the value does. NaN is below everything, and the two zeros are equal.
int64_t order_key(double value);
Ints order_keys(const Tensor& tensor);

// Gives the positions of the `count` largest keys, from the largest down. Equal keys keep their order.
Ints descending_order(std::span<const int64_t> keys, size_t count);

}  // namespace tensorlane
