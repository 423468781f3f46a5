#include "numerics/integer_products.h"

#include <algorithm>
#include <array>

namespace tensorlane {
namespace {

// Loads eight elements, of which only `count` need exist.
template <class T>
[[gnu::always_inline]] inline Shorts load_eight(const T* from, size_t count) {
  using Eight [[gnu::vector_size(8 * sizeof(T))]] = T;
  Eight lanes{};
  std::memcpy(&lanes, from, Bytes::kSlack >= sizeof(lanes) ? sizeof(lanes) : std::min<size_t>(count, 8) * sizeof(T));
  return __builtin_convertvector(lanes, Shorts);
}

[[gnu::always_inline]] inline Words add_pairs(Words a, Words b) {
  return __builtin_shufflevector(a, b, 0, 2, 4, 6) + __builtin_shufflevector(a, b, 1, 3, 5, 7);
}

// It takes four rows at a time. Those past the last repeat it, and go into the padding.
template <class T, bool kIsShared>
void add_rows(IntegerRows a, IntegerRows b, size_t length, size_t count, WordRow sums) {
  const size_t whole = (length - 1) / 8 * 8;
  const Shorts inside = Shorts{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<int16_t>(length - whole);
  for (size_t first = 0; first < count; first += 4) {
    std::array<const T*, 4> left;
    std::array<const int16_t*, 4> right;
    std::array<Words, 4> totals;
#pragma clang loop unroll(full)
    for (size_t r = 0; r < 4; ++r) {
      const size_t row = std::min(first + r, count - 1);
      left[r] = static_cast<const T*>(a.data) + row * a.stride;
      right[r] = static_cast<const int16_t*>(b.data) + (kIsShared ? 0 : row * b.stride);
      totals[r] = pair_products(load_eight(left[r] + whole, length - whole),
                                load_eight(right[r] + whole, length - whole) & inside);
    }
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < whole; i += 8) {
#pragma clang loop unroll(full)
      for (size_t r = 0; r < 4; ++r)
        totals[r] += pair_products(load_eight(left[r] + i, 8), load_eight(right[r] + i, 8));
    }
    sums[first / 4] += add_pairs(add_pairs(totals[0], totals[1]), add_pairs(totals[2], totals[3]));
  }
}

}  // namespace

void add_products(IntegerRows a, IntegerRows b, size_t length, size_t count, WordRow sums) {
  if (length == 0) return;
  if (a.is_int16) return add_rows<int16_t, false>(a, b, length, count, sums);
  (b.stride == 0 ? add_rows<int8_t, true> : add_rows<int8_t, false>)(a, b, length, count, sums);
}

Bytes widened(const Tensor& tensor, int32_t zero) {
  const bool is_int16 = tensor.dtype() == DType::kInt16;
  const size_t count = tensor.bytes.size() / (is_int16 ? 2 : 1);
  const Bytes result = Bytes::uninitialized(words_for(count) * 8);
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < count; i += 8) {
    const Shorts x = is_int16 ? load_eight(&tensor.bytes.as<int16_t>()[i], count - i)
                              : load_eight(&tensor.bytes.as<int8_t>()[i], count - i);
    store_lanes(result.data() + 2 * i, x - static_cast<int16_t>(zero));
  }
  return result;
}

void store_row(WordRow row, const Tensor& matrix, size_t index) {
  const size_t length = matrix.shape().back();
  const auto store = [&](auto* to) {
#pragma clang loop unroll(disable) interleave(disable)
    for (size_t i = 0; i < length; ++i) to[index * length + i] = integers_in(row)[i];
  };
  matrix.dtype() == DType::kInt16 ? store(matrix.bytes.as<int16_t>().data()) : store(matrix.bytes.as<int8_t>().data());
}

}  // namespace tensorlane
