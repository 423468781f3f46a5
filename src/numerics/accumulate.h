// The steps of a reduction, for doubles and for 64-bit integers.
#pragma once

#include <algorithm>
#include <type_traits>

#include "base/wrapping.h"
#include "graph/ops.h"

namespace tensorlane {

// Gives the value that a reduction starts from. `lowest` and `highest` are the maximum and the minimum of no elements.
template <class T>
T neutral(ReduceOp op, T lowest, T highest) {
  if (op == ReduceOp::kMax) return lowest;
  if (op == ReduceOp::kMin) return highest;
  return op == ReduceOp::kProduct ? 1 : 0;
}

template <class T>
T accumulate(ReduceOp op, T total, T x) {
  if (op == ReduceOp::kMax) return std::max(total, x);
  if (op == ReduceOp::kMin) return std::min(total, x);
  if constexpr (std::is_integral_v<T>) {
    return op == ReduceOp::kProduct ? wrapping_mul(total, x) : wrapping_add(total, x);
  } else {
    return op == ReduceOp::kProduct ? total * x : total + x;
  }
}

}  // namespace tensorlane
