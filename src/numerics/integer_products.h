// Sums of products of 8-bit and 16-bit integers, in SIMD.
#pragma once

#include "graph/tensor.h"
#include "numerics/lanes.h"

namespace tensorlane {

// Rows of int16 or int8. They can be read Bytes::kSlack past their end.
struct IntegerRows {
  const void* data;
  // The elements from one row to the next. With 0, the same row is used each time.
  size_t stride = 0;
  bool is_int16 = true;
};

// Adds to each of the first `count` sums the products of a row of `a` with a row of `b`, which is int16. A sum wraps
// around at 32 bits.
void add_products(IntegerRows a, IntegerRows b, size_t length, size_t count, WordRow sums);

// Copies a tensor of int8 or int16 to int16, less `zero`.
Bytes widened(const Tensor& tensor, int32_t zero = 0);

// Stores the row's first integers as one row of a matrix of int8 or int16.
void store_row(WordRow row, const Tensor& matrix, size_t index);

}  // namespace tensorlane
