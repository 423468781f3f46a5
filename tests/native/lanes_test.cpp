// The functions of whole rows must give the bits of the functions of one number, which other tests hold to TFLite.
#include <numeric>
#include <random>

#include "numerics/fixed_point.h"
#include "numerics/fixed_point_lanes.h"
#include "numerics/integer_products.h"
#include "support.h"

namespace tensorlane {
namespace {

TEST(Lanes, SquashEverySixteenBitNumber) {
  constexpr FixedMath kMath(16);
  std::vector<Words> row(words_for(65536));
  const std::span values(integers_in(row), 65536);
  for (int bits = 0; bits <= 6; ++bits) {
    for (const bool is_tanh : {false, true}) {
      std::iota(values.begin(), values.end(), INT16_MIN);
      squash_row(row, bits, is_tanh);
      int wrong = 0;
      for (int x = INT16_MIN; x <= INT16_MAX; ++x)
        wrong += values[x - INT16_MIN] != (is_tanh ? kMath.tanh(x, bits) : kMath.logistic(x, bits)) ? 1 : 0;
      EXPECT_EQ(wrong, 0) << bits << " " << is_tanh;
    }
  }
}

TEST(Lanes, ScaleAndOffsetNumbersOfAnySize) {
  std::vector<int32_t> inputs;
  for (int bit = 0; bit < 32; ++bit) {
    for (const int64_t near : {-3, -1, 0, 1}) {
      for (const int64_t sign : {-1, 1}) inputs.push_back(static_cast<int32_t>((sign << bit) + near));
    }
  }
  std::vector<Words> row(words_for(inputs.size()));
  for (int exponent = -34; exponent <= 34; ++exponent) {
    for (const double fraction : {0.5, 0.61803, 0.75, 1 - 0x1p-31}) {
      const FixedPoint factor(std::ldexp(fraction, exponent));
      std::ranges::copy(inputs, integers_in(row));
      scale_row(row, factor);
      for (size_t i = 0; i < inputs.size(); ++i)
        ASSERT_EQ(integers_in(row)[i], factor.times(inputs[i])) << inputs[i] << " " << exponent;
    }
  }
  for (const int64_t offset : Ints{0, -128, 77, INT32_MIN, INT32_MAX, int64_t{1} << 31}) {
    std::ranges::copy(inputs, integers_in(row));
    offset_row(row, offset, {-128, 127});
    for (size_t i = 0; i < inputs.size(); ++i)
      ASSERT_EQ(integers_in(row)[i], std::clamp<int64_t>(inputs[i] + offset, -128, 127)) << inputs[i] << " " << offset;
  }
}

TEST(Lanes, AddProductsOfOddSizes) {
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed)
  const auto draw = [&](DType dtype, int64_t count) {
    Ints values(count);
    for (int64_t& value : values) value = static_cast<int64_t>(random());
    return Tensor::of_integers({dtype, {count}}, values);
  };
  for (const DType dtype : {DType::kInt8, DType::kInt16}) {
    for (const size_t length : {1, 7, 8, 9, 16, 37}) {
      for (const size_t count : {1, 4, 5, 11}) {
        for (const size_t stride : {size_t{0}, length}) {
          const Tensor a = draw(dtype, count * length);
          const Tensor b = draw(DType::kInt16, (count - 1) * stride + length);
          std::vector<Words> sums(words_for(count));
          add_products({a.bytes.data(), length, dtype == DType::kInt16}, {b.bytes.data(), stride}, length, count, sums);
          const Ints left = read_integers(a);
          const Ints right = read_integers(b);
          for (size_t i = 0; i < count; ++i) {
            const auto row = std::span(left).subspan(i * length, length);
            const int64_t sum = std::inner_product(row.begin(), row.end(), &right[i * stride], int64_t{0});
            ASSERT_EQ(integers_in(sums)[i], static_cast<int32_t>(sum)) << length << " " << count;
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace tensorlane
