// A pass must keep a graph's answers. Each graph runs on the reference backend before and after, against sums done by
// hand.
#include <algorithm>
#include <utility>

#include "passes/float_expansion.h"
#include "passes/fusion.h"
#include "passes/rewrite.h"
#include "support.h"

namespace tensorlane {
namespace {

using testing::ElementsAre;

using Body = std::function<Values(Builder& b, Value x)>;

Graph graph_of(const TensorType& input, const Body& body) {
  Builder b;
  const Values outputs = body(b, b.input(input));
  return std::move(b).finish(outputs);
}

// What the elements of all outputs mean, one after another.
Reals answers(const Graph& graph, const Tensor& input) {
  Reals all;
  for (const Tensor& output : run(graph, {input})) {
    for (const double value : read_reals(output)) all.push_back(value);
  }
  return all;
}

struct FusionRow {
  const char* name;
  Body body;
  size_t nodes_after;
  Reals expected;
};

void check_fusion(const Tensor& input, const std::vector<FusionRow>& rows) {
  for (const FusionRow& row : rows) {
    SCOPED_TRACE(row.name);
    Graph graph = graph_of(input.type, row.body);
    EXPECT_EQ(answers(graph, input), row.expected);
    fuse(graph);
    EXPECT_EQ(graph.nodes.size(), row.nodes_after);
    EXPECT_EQ(answers(graph, input), row.expected);
  }
}

TEST(Fusion, MovesAClampIntoTheNodeBefore) {
  const auto relu6 = [](Builder& b, Value x) { return b.clamp(x, {0, 6}); };
  const std::vector<FusionRow> rows{
      {"one clamp", [&](Builder& b, Value x) { return Values{relu6(b, b.add(x, x))}; }, 1, {0, 2, 6}},
      {"two clamps",
       [&](Builder& b, Value x) { return Values{b.clamp(relu6(b, b.add(x, x)), {-1, 4})}; },
       1,
       {0, 2, 4}},
      {"bounds that do not meet",
       [&](Builder& b, Value x) { return Values{relu6(b, b.add(x, x, {.bounds = {8, 9}}))}; },
       1,
       {6, 6, 6}},
      {"not into a node without bounds",
       [&](Builder& b, Value x) { return Values{relu6(b, b.slice_axis(x, 0, 0, 2))}; },
       2,
       {0, 1}},
      {"not if the sum is an output",
       [&](Builder& b, Value x) {
         const Value sum = b.add(x, x);
         return Values{relu6(b, sum), sum};
       },
       2,
       {0, 2, 6, -4, 2, 10}},
      {"not if the sum has another reader",
       [&](Builder& b, Value x) {
         const Value sum = b.add(x, x);
         return Values{b.sub(relu6(b, sum), sum)};
       },
       3,
       {4, 0, -4}},
      {"not if the clamp quantizes",
       [](Builder& b, Value x) {
         return Values{b.unary(UnaryOp::kClamp, b.add(x, x), {ElementType(DType::kInt8, 3, 0), {0, 6}})};
       },
       2,
       {0, 3, 6}},
  };
  check_fusion(floats({3}, {-2, 1, 5}), rows);
}

TEST(Fusion, LetsIntegersWrapBeforeTheyAreClamped) {
  const Body body = [](Builder& b, Value x) { return Values{b.clamp(b.add(x, x), {.min = 0})}; };
  check_fusion(integers(DType::kInt8, {2}, {3, 100}), {{"int8", body, 2, {6, 0}}});
}

// Pads, and then sums each pixel's channels with those of its right neighbour.
Body pad_and_sum(const Pad& pad, int64_t own_padding = 0) {
  return [pad = pad, own_padding](Builder& b, Value x) {
    const Value padded = b.pad(x, pad);
    const ElementType element = x.element().is_quantized() ? ElementType(DType::kInt8, 1, 0) : x.element();
    const Value ones = b.constant(Tensor::of_reals({element, {1, 1, 2, padded.dim(3)}}, Reals(2 * padded.dim(3), 1)));
    return Values{b.conv2d(padded, ones, {}, {{.height = {}, .width = {.size = 2, .pad_before = own_padding}}})};
  };
}

TEST(Fusion, MovesZeroPaddingIntoTheConvolutionAfter) {
  const Ints none{0, 0, 0, 0};
  const std::vector<FusionRow> rows{
      {"above and right", pad_and_sum({{0, 1, 0, 0}, {0, 0, 1, 0}}), 1, {0, 0, 3, 2, 7, 4}},
      {"left and below", pad_and_sum({{0, 0, 1, 0}, {0, 1, 0, 0}}), 1, {1, 3, 3, 7, 0, 0}},
      {"beside its own", pad_and_sum({{0, 0, 1, 0}, none}, 1), 1, {0, 1, 3, 0, 3, 7}},
      {"not another value", pad_and_sum({{0, 0, 1, 0}, none, 10}), 2, {11, 3, 13, 7}},
      {"not channels", pad_and_sum({none, {0, 0, 0, 1}}), 2, {3, 7}},
      {"not the batch", pad_and_sum({{1, 0, 0, 0}, none}), 2, {0, 0, 3, 7}},
  };
  for (const ElementType& element : {ElementType(), ElementType(DType::kInt8, 0.5F, -9)}) {
    SCOPED_TRACE(text(element));
    check_fusion(Tensor::of_reals({element, {1, 2, 2, 1}}, Reals{1, 2, 3, 4}), rows);
  }
}

bool computes_in_float32(const Node& node) {
  const auto is_float32 = [](Value value) { return value.dtype() == DType::kFloat32; };
  return node.as<Convert>() != nullptr ||
         (std::ranges::all_of(node.inputs, is_float32) && std::ranges::all_of(node.outputs, is_float32));
}

// The weights mean [[1, 2], [0.5, -1]], and the bias of a quantized input of scale 0.5 means [2, -1].
Value dense(Builder& b, Value x, bool with_bias, DynamicRange range, const Result& result = {}) {
  const Value weights = b.constant(integers({DType::kInt8, {{1, 0.25F}, {0, 0}, 0}}, {2, 2}, {1, 2, 2, -4}));
  const Value bias = with_bias ? b.constant(integers(DType::kInt32, {2}, {4, -8})) : Value();
  return b.matmul(x, weights, bias, {.transpose_b = true, .dynamic_range = range}, result);
}

TEST(FloatExpansion, KeepsAnswersAndTypes) {
  const ElementType halves(DType::kInt8, 0.5F, 3);
  const ElementType quarters(DType::kUint8, 0.25F, 100);
  const auto none = DynamicRange::kNone;
  struct Row {
    const char* name;
    ElementType input;
    std::function<Value(Builder&, Value)> body;
    Reals expected;
  };
  // The input means [3, 5].
  const std::vector<Row> rows{
      {"bias", halves, [&](Builder& b, Value x) { return dense(b, x, true, none, {quarters}); }, {15, -4.5}},
      {"no bias", halves, [&](Builder& b, Value x) { return dense(b, x, false, none); }, {13, -3.5}},
      {"bounds", halves, [&](Builder& b, Value x) { return dense(b, x, true, none, {quarters, {0, 6}}); }, {6, 0}},
      {"saturation", quarters, [](Builder& b, Value x) { return b.mul(x, b.scalar(10, x.element())); }, {30, 38.75}},
      {"float16", DType::kFloat16, [](Builder& b, Value x) { return b.mul(x, x); }, {9, 25}},
  };
  for (const Row& row : rows) {
    SCOPED_TRACE(row.name);
    const Tensor input = Tensor::of_reals({row.input, {1, 2}}, Reals{3, 5});
    const Graph graph = graph_of(input.type, [&](Builder& b, Value x) { return Values{row.body(b, x)}; });
    const Graph expanded = rewrite(graph, reference::evaluate, expand_to_float);
    EXPECT_TRUE(std::ranges::all_of(expanded.nodes, computes_in_float32));
    EXPECT_EQ(expanded.outputs[0].type(), graph.outputs[0].type());
    EXPECT_EQ(answers(graph, input), row.expected);
    EXPECT_EQ(answers(expanded, input), row.expected);
  }
}

TEST(FloatExpansion, RoundsTheInputOfADynamicRange) {
  const Tensor input = floats({1, 2}, {127, 0.25});
  const Graph graph =
      graph_of(input.type, [](Builder& b, Value x) { return Values{dense(b, x, false, DynamicRange::kSymmetric)}; });
  EXPECT_THAT(answers(graph, input), ElementsAre(127, 63.5));
  EXPECT_THAT(answers(rewrite(graph, reference::evaluate, expand_to_float), input), ElementsAre(127, 63.5));
}

}  // namespace
}  // namespace tensorlane
