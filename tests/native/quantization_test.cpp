// Expected values are worked out from the formulas of TFLite's reference kernels.
#include "graph/quantization.h"

#include <limits>
#include <tuple>

#include "support.h"

namespace tensorlane {
namespace {

using testing::ElementsAre;

TEST(FixedPoint, SplitsAFactorIntoMultiplierAndShift) {
  const std::vector<std::tuple<double, int32_t, int>> rows{
      {0, 0, 0},
      {1, 1 << 30, 1},
      {0.25, 1 << 30, -1},
      {0.1, 1717986918, -3},
      {6, 3 << 29, 3},
      {0.5 + 0x1p-32, (1 << 30) + 1, 0},  // A tie goes away from zero.
      {1 - 0x1p-40, 1 << 30, 1},          // The multiplier would round up to 2^31.
      {0x1p-32, 1 << 30, -31},
      {0x1p-33, 0, 0},
  };
  for (const auto& [factor, multiplier, shift] : rows) {
    EXPECT_EQ(FixedPoint(factor).multiplier, multiplier) << factor;
    EXPECT_EQ(FixedPoint(factor).shift, shift) << factor;
  }
}

TEST(FixedPoint, RoundsTwiceAndSaturates) {
  const std::vector<std::tuple<double, int32_t, int32_t>> rows{
      // Rounding once gives 0, 3, 1 and 2, and float32 gives 0, 2, 2 and 2.
      {0.25, 1, 1},
      {0.25, 10, 3},
      {0.1, 15, 2},
      {0.1, 25, 3},
      // The first rounding breaks ties upwards, and the second away from zero.
      {0.5, -3, -1},
      {0.25, -10, -3},
      {6, -7, -42},
      {0x1p-32, INT32_MIN, -1},
  };
  for (const auto& [factor, x, product] : rows) EXPECT_EQ(FixedPoint(factor).times(x), product) << factor << " " << x;
  EXPECT_GE(FixedPoint(1e12).times(INT32_MAX), 1 << 30);
  EXPECT_LE(FixedPoint(1e12).times(INT32_MIN), -(1 << 30));
}

TEST(StoredRange, IsTheTypesRangeWithinTheBounds) {
  // The last column says whether the bounds exclude anything.
  const std::vector<std::tuple<ElementType, Bounds, IntegerRange, bool>> rows{
      {{DType::kInt8, 0.5F, 3}, {}, {-128, 127}, false},
      {{DType::kInt8, 0.5F, 3}, {.min = 0}, {3, 127}, true},
      {{DType::kInt8, 0.5F, 3}, {0, 6}, {3, 15}, true},
      {{DType::kInt8, 2, 3}, {-1, 1}, {2, 4}, true},
      {{DType::kUint8, 0x1p-7F, 128}, {-1, 1}, {0, 255}, false},
      {{DType::kUint8, 6.F / 255, 0}, {0, 6}, {0, 255}, false},
      {{DType::kInt16, 1e-30F, 0}, {0, 6}, {0, 32767}, true},
      {DType::kInt32, {-1, 1}, {-1, 1}, true},
      {DType::kInt64, {}, {INT64_MIN, INT64_MAX}, false},
  };
  for (const auto& [element, bounds, range, binding] : rows) {
    SCOPED_TRACE(text(element, " of scale ", double{element.scale()}));
    EXPECT_EQ(stored_range(element, bounds), range);
    EXPECT_EQ(are_binding(bounds, element), binding);
  }
}

TEST(QuantizeRow, CoversTheRowsRange) {
  using enum DynamicRange;
  const std::vector<std::tuple<DynamicRange, std::vector<float>, float, int32_t, std::vector<int8_t>>> rows{
      {kSymmetric, {-254, 5, 100}, 2, 0, {-127, 3, 50}},
      {kAsymmetric, {-10, 0, 500}, 2, -123, {-128, -123, 127}},
      {kAsymmetric, {100, 255}, 1, -128, {-28, 127}},  // The range always includes 0.
      {kSymmetric, {0, 0}, 1, 0, {0, 0}},
  };
  for (const auto& [mode, row, scale, zero_point, expected] : rows) {
    std::vector<int8_t> stored(row.size());
    const RowQuantization found = quantize_row(row, mode, stored.data());
    EXPECT_EQ(found.scale, scale);
    EXPECT_EQ(found.zero_point, zero_point);
    EXPECT_EQ(stored, expected);
  }
}

TEST(QuantizedTensor, RoundsAndSaturates) {
  const Tensor tensor = Tensor::of_reals({{DType::kInt8, 0.5F, 3}, {5}}, Reals{0, 1.2, -1.3, 1e30, -1e30});
  EXPECT_THAT(read_integers(tensor), ElementsAre(3, 5, 0, 127, -128));
  EXPECT_THAT(read_reals(tensor), ElementsAre(0, 1, -1.5, 62, -65.5));
}

TEST(QuantizedTensor, HasAScaleForEachChannel) {
  const auto read = [](size_t axis) {
    return read_reals(integers({DType::kInt8, {{1, 0.25F}, {0, 2}, axis}}, {2, 2}, {10, 10, 6, 6}));
  };
  EXPECT_THAT(read(0), ElementsAre(10, 10, 1, 1));
  EXPECT_THAT(read(1), ElementsAre(10, 2, 6, 1));
}

TEST(ElementType, RefusesAQuantizationThatMeansNothing) {
  const std::vector<std::tuple<DType, Quantization, std::string>> rows{
      {DType::kFloat32, {{1}, {0}}, "float32"},
      {DType::kInt8, {{0}, {0}}, "scale 0"},
      {DType::kInt8, {{std::numeric_limits<float>::infinity()}, {0}}, "scale inf"},
      {DType::kInt8, {{1}, {128}}, "zero point 128"},
      {DType::kUint8, {{1}, {-1}}, "zero point -1"},
      {DType::kInt8, {{1, 2}, {0}}, "2 scales for 1 zero points"},
  };
  for (const auto& [dtype, quantization, fact] : rows) {
    EXPECT_THAT(failure_of([&] { return ElementType(dtype, quantization); }), is_error("invalid-model", {fact}));
  }
}

}  // namespace
}  // namespace tensorlane
