// Expected shapes follow NumPy's rules, and for windows TensorFlow's formulas.
#include "graph/shape_rules.h"

#include <tuple>

#include "support.h"

namespace tensorlane {
namespace {

// A macro, so that each row of a table is one line, and a failure points at it.
#define EXPECT_CLASH(call, ...) EXPECT_THAT(failure_of([&] { call; }), is_error("invalid-model", {__VA_ARGS__}))

Window square(WindowAxis axis) { return {axis, axis}; }

Shape concat(const std::vector<Shape>& parts, size_t axis) { return concat_shape(parts, axis); }

TEST(ShapeRules, Broadcast) {
  const std::vector<std::array<Shape, 3>> rows{
      {{{2, 3}, {2, 3}, {2, 3}}},
      {{{}, {4, 5}, {4, 5}}},
      {{{8, 1, 6, 1}, {7, 1, 5}, {8, 7, 6, 5}}},
      {{{0, 1}, {1, 3}, {0, 3}}},
  };
  for (const auto& [a, b, expected] : rows) {
    EXPECT_EQ(broadcast_shape(a, b), expected);
    EXPECT_EQ(broadcast_shape(b, a), expected);
  }
  EXPECT_CLASH(broadcast_shape({2, 3}, {2}), "[2,3]", "[2]");
  EXPECT_CLASH(broadcast_shape({2, 1}, {8, 4, 3}), "[2,1]", "[8,4,3]");
  EXPECT_CLASH(broadcast_shape({0}, {2}), "[0]", "[2]");
}

TEST(ShapeRules, Concat) {
  EXPECT_EQ(concat({{2, 3}}, 1), (Shape{2, 3}));
  EXPECT_EQ(concat({{2, 3}, {4, 3}}, 0), (Shape{6, 3}));
  EXPECT_EQ(concat({{2, 3, 5}, {2, 0, 5}, {2, 1, 5}}, 1), (Shape{2, 4, 5}));
  EXPECT_CLASH(concat({{2, 3}, {2, 3}, {4, 1}}, 1), "[2,3]", "[4,1]", "axis 1");
  EXPECT_CLASH(concat({{2, 3}, {2}}, 1), "[2,3]", "[2]");
  EXPECT_CLASH(concat({{2, 3}, {2, 3}}, 2), "axis 2", "rank 2");
  EXPECT_CLASH(concat({}, 0), "nothing");
}

TEST(ShapeRules, WindowsOfPoolsAndConvolutions) {
  // Over 10 x 13 pixels. Each size is floor((input + padding - dilation * (window - 1) - 1) / stride) + 1.
  const std::vector<std::tuple<Window, int64_t, int64_t>> rows{
      {square({.size = 1}), 10, 13},
      {square({.size = 3}), 8, 11},
      {square({.size = 3, .pad_before = 1, .pad_after = 1}), 10, 13},
      {square({.size = 3, .stride = 2}), 4, 6},
      {square({.size = 3, .stride = 2, .pad_after = 1}), 5, 6},
      {square({.size = 3, .dilation = 4}), 2, 5},
      {square({.size = 2, .stride = 20}), 1, 1},
      {square({.size = 14, .pad_before = 4}), 1, 4},
      {{{.size = 10}, {.size = 2, .stride = 3, .dilation = 2, .pad_before = 2}}, 1, 5},
  };
  for (const auto& [window, height, width] : rows) {
    const Shape filter{7, window.height.size, window.width.size, 4};
    EXPECT_EQ(pool2d_shape({2, 10, 13, 4}, window), (Shape{2, height, width, 4}));
    EXPECT_EQ(conv2d_shape({2, 10, 13, 4}, filter, {window}), (Shape{2, height, width, 7}));
  }
}

TEST(ShapeRules, BadWindows) {
  const Shape image{1, 4, 4, 3};
  EXPECT_CLASH(pool2d_shape({4, 4, 3}, {}), "[4,4,3]");
  EXPECT_CLASH(pool2d_shape(image, square({.size = 5})), "5x5", "[1,4,4,3]");
  EXPECT_CLASH(pool2d_shape(image, square({.size = 3, .dilation = 3})), "7x7", "[1,4,4,3]");
  EXPECT_CLASH(pool2d_shape(image, square({.size = 0})), "size 0");
  EXPECT_CLASH(pool2d_shape(image, square({.stride = 0})), "stride 0");
  EXPECT_CLASH(pool2d_shape(image, square({.size = 3, .dilation = INT64_MAX})), "dilation 9223372036854775807");
  EXPECT_CLASH(pool2d_shape(image, square({.pad_before = -1})), "padding [-1,0]");
  EXPECT_CLASH(with_same_padding(square({.stride = 0}), 4, 4), "stride 0");
}

TEST(ShapeRules, SamePadding) {
  // The window and the input's size, then the padding before and after.
  const std::vector<std::tuple<WindowAxis, int64_t, Ints>> rows{
      {{.size = 3}, 5, {1, 1}},
      {{.size = 4}, 5, {1, 2}},
      {{.size = 3, .stride = 2}, 224, {0, 1}},
      {{.size = 3, .stride = 2}, 225, {1, 1}},
      {{.size = 1, .stride = 4}, 8, {0, 0}},
      {{.size = 3, .dilation = 3}, 2, {3, 3}},
  };
  for (const auto& [axis, size, padding] : rows) {
    const WindowAxis height = with_same_padding({axis, {}}, size, 1).height;
    const WindowAxis width = with_same_padding({{}, axis}, 1, size).width;
    EXPECT_EQ((Ints{height.pad_before, height.pad_after}), padding);
    EXPECT_EQ((Ints{width.pad_before, width.pad_after}), padding);
  }
}

TEST(ShapeRules, ConvolutionChannels) {
  const auto conv = [](const Shape& filter, int64_t groups, FilterLayout layout = FilterLayout::kOhwi) {
    return conv2d_shape({1, 5, 5, 6}, filter, {square({.size = 3}), groups, layout});
  };
  EXPECT_EQ(conv({8, 3, 3, 3}, 2), (Shape{1, 3, 3, 8}));
  EXPECT_EQ(conv({6, 3, 3, 1}, 6), (Shape{1, 3, 3, 6}));
  EXPECT_EQ(conv({1, 3, 3, 12}, 6, FilterLayout::kIhwo), (Shape{1, 3, 3, 12}));
  EXPECT_CLASH(conv({8, 3, 3, 4}, 1), "[1,5,5,6]", "[8,3,3,4]");
  EXPECT_CLASH(conv({7, 3, 3, 3}, 2), "[1,5,5,6]", "[7,3,3,3]", "2 group");
  EXPECT_CLASH(conv({8, 3, 3, 1}, 4), "[1,5,5,6]", "[8,3,3,1]", "4 group");
  EXPECT_CLASH(conv({8, 3, 3, 6}, 0), "0 group");
  EXPECT_CLASH(conv({1, 3, 3, 8}, 6, FilterLayout::kIhwo), "[1,5,5,6]", "[1,3,3,8]");
  EXPECT_CLASH(conv({8, 2, 3, 6}, 1), "[8,2,3,6]", "3x3");
  EXPECT_CLASH(conv({3, 3, 6}, 1), "[3,3,6]", "rank 4");
}

TEST(ShapeRules, TransposedConvolution) {
  const Window window = square({.size = 2, .stride = 2});
  EXPECT_EQ(conv_transpose2d_shape({1, 4, 5, 3}, {7, 2, 2, 3}, window, 8, 10), (Shape{1, 8, 10, 7}));
  EXPECT_CLASH(conv_transpose2d_shape({1, 4, 5, 3}, {3, 2, 2, 7}, window, 8, 10), "[1,4,5,3]", "[3,2,2,7]");
}

TEST(ShapeRules, Gather) {
  EXPECT_EQ(gather_shape({5, 6, 7}, {}, {.axis = 0}), (Shape{6, 7}));
  EXPECT_EQ(gather_shape({5, 6, 7}, {2, 3}, {.axis = 1}), (Shape{5, 2, 3, 7}));
  EXPECT_EQ(gather_shape({5, 6, 7}, {0}, {.axis = 2}), (Shape{5, 6, 0}));
  EXPECT_EQ(gather_shape({5, 6, 7}, {5, 3}, {.axis = 2, .batch_axes = 1}), (Shape{5, 6, 3}));
  EXPECT_CLASH(gather_shape({5, 6}, {2}, {.axis = 2}), "[5,6]", "[2]", "axis 2");
  EXPECT_CLASH(gather_shape({5, 6}, {4, 3}, {.axis = 1, .batch_axes = 1}), "[5,6]", "[4,3]");
  EXPECT_CLASH(gather_shape({5, 6}, {5, 3}, {.axis = 0, .batch_axes = 1}), "[5,6]", "[5,3]");
  EXPECT_CLASH(gather_shape({5, 6}, {}, {.axis = 1, .batch_axes = 1}), "[5,6]", "[]");
}

TEST(ShapeRules, Slice) {
  const auto slice = [](int64_t start, int64_t stride, int64_t count) {
    return slice_shape({4, 10}, {{1, start}, {1, stride}}, {2, count});
  };
  EXPECT_EQ(slice(0, 1, 10), (Shape{2, 10}));
  EXPECT_EQ(slice(1, 4, 3), (Shape{2, 3}));
  EXPECT_EQ(slice(9, -3, 4), (Shape{2, 4}));
  EXPECT_EQ(slice(10, 1, 0), (Shape{2, 0}));
  EXPECT_CLASH(slice(2, 4, 3), "[4,10]", "[2,3]", "[1,2]", "[1,4]");
  EXPECT_CLASH(slice(8, -3, 4), "[4,10]", "[2,4]", "[1,8]", "[1,-3]");
  EXPECT_CLASH(slice(10, -1, 2), "[4,10]", "[1,10]");
  EXPECT_CLASH(slice(-1, 1, 1), "[4,10]", "[1,-1]");
  EXPECT_CLASH(slice(0, 0, 1), "[4,10]", "[1,0]");
  EXPECT_CLASH(slice(0, INT64_MAX, 3), "[4,10]", "[2,3]");
  EXPECT_CLASH(slice_shape({4, 10}, {{0}, {1}}, {4}), "[4,10]", "[4]");
}

TEST(ShapeRules, Pad) {
  EXPECT_EQ(pad_shape({2, 0}, {{1, 0}, {2, 4}}), (Shape{5, 4}));
  EXPECT_CLASH(pad_shape({2, 3}, {{0, -1}, {0, 0}}), "[2,3]", "[0,-1]");
  EXPECT_CLASH(pad_shape({2, 3}, {{1}, {1}}), "[2,3]", "[1]");
}

TEST(ShapeRules, Reduce) {
  // The axes of [2, 3, 4], then the result without and with them.
  const std::vector<std::array<Ints, 3>> rows{
      {{{}, {2, 3, 4}, {2, 3, 4}}},   {{{1}, {2, 4}, {2, 1, 4}}},   {{{-1, 0}, {3}, {1, 3, 1}}},
      {{{2, -1}, {2, 3}, {2, 3, 1}}}, {{{0, 1, 2}, {}, {1, 1, 1}}},
  };
  for (const auto& [axes, dropped, kept] : rows) {
    EXPECT_EQ(reduce_shape({2, 3, 4}, axes, false), dropped);
    EXPECT_EQ(reduce_shape({2, 3, 4}, axes, true), kept);
  }
  EXPECT_CLASH(reduce_shape({2, 3, 4}, {0, 3}, false), "[0,3]", "[2,3,4]");
  EXPECT_CLASH(reduce_shape({2, 3, 4}, {-4}, true), "[-4]", "[2,3,4]");
}

TEST(ShapeRules, MatMul) {
  EXPECT_EQ(matmul_shape({2, 3}, {3, 4}, false), (Shape{2, 4}));
  EXPECT_EQ(matmul_shape({2, 3}, {4, 3}, true), (Shape{2, 4}));
  EXPECT_EQ(matmul_shape({5, 1, 2, 3}, {6, 3, 4}, false), (Shape{5, 6, 2, 4}));
  EXPECT_EQ(matmul_shape({2, 0}, {7, 0, 4}, false), (Shape{7, 2, 4}));
  EXPECT_CLASH(matmul_shape({2, 3}, {4, 3}, false), "[2,3]", "[4,3]");
  EXPECT_CLASH(matmul_shape({2, 3}, {3, 4}, true), "[2,3]", "transpose of [3,4]");
  EXPECT_CLASH(matmul_shape({5, 2, 3}, {6, 3, 4}, false), "[5,2,3]", "[6,3,4]");
  EXPECT_CLASH(matmul_shape({3}, {3, 4}, false), "[3]", "[3,4]");
}

TEST(ShapeRules, Transpose) {
  EXPECT_EQ(transpose_shape({}, {}), Shape{});
  EXPECT_EQ(transpose_shape({5, 6, 7}, {1, 2, 0}), (Shape{6, 7, 5}));
  EXPECT_CLASH(transpose_shape({5, 6, 7}, {1, 0}), "[5,6,7]", "[1,0]");
  EXPECT_CLASH(transpose_shape({5, 6, 7}, {0, 1, 1}), "[5,6,7]", "[0,1,1]");
  EXPECT_CLASH(transpose_shape({5, 6, 7}, {1, 2, 3}), "[5,6,7]", "[1,2,3]");
}

TEST(ShapeRules, Reshape) {
  EXPECT_EQ(reshape_shape({2, 6}, {3, -1, 2}), (Shape{3, 2, 2}));
  EXPECT_EQ(reshape_shape({1, 1}, {}), Shape{});
  EXPECT_EQ(reshape_shape({0, 6}, {-1, 3}), (Shape{0, 3}));
  EXPECT_CLASH(reshape_shape({2, 6}, {5, -1}), "[2,6]", "[5,-1]");
  EXPECT_CLASH(reshape_shape({2, 6}, {0, -1}), "[2,6]", "[0,-1]");
  EXPECT_CLASH(reshape_shape({2, 6}, {-1, -1}), "negative");
}

TEST(ShapeRules, LayerNormalization) {
  EXPECT_EQ(layer_norm_parameter_shape({2, 3, 4}, {-1}), Shape{4});
  EXPECT_EQ(layer_norm_parameter_shape({2, 3, 4}, {2, 0}), (Shape{4, 2}));
  EXPECT_EQ(layer_norm_parameter_shape({2, 3, 4}, {}), Shape{});
  EXPECT_CLASH(layer_norm_parameter_shape({2, 3, 4}, {2, -1}), "[2,3,4]", "[2,-1]");
  EXPECT_CLASH(layer_norm_parameter_shape({2, 3, 4}, {3}), "[2,3,4]", "[3]");
}

}  // namespace
}  // namespace tensorlane
