// What the builder refuses, what it folds, and its composites.
#include <tuple>
#include <utility>

#include "ops/norms.h"
#include "support.h"

namespace tensorlane {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pointwise;
using testing::SizeIs;

TEST(Builder, RefusesWhatCannotBeComputed) {
  Builder b;
  const Value real = b.input(float32({2, 3}));
  const Value counts = b.input({DType::kInt32, {2, 3}});
  const Value words = b.input({DType::kString, {2, 3}});
  const Value quantized = b.input({{DType::kInt8, 0.5F, 0}, {2, 3}});
  const ElementType per_row(DType::kInt8, {{1, 2, 3}, {0, 0, 0}, 0});
  const Value weights = b.input({per_row, {3, 3}});
  const Value square = b.input(float32({3, 3}));
  const Value pair = b.input(float32({2}));
  const Value triple = b.input(float32({3}));
  const MatMul by_rows{.transpose_b = true};

  const char* invalid = "invalid-model";
  const char* unsupported = "unsupported-operator";
  const char* over = "limit-exceeded";
  const std::vector<std::tuple<std::function<void()>, const char*, std::vector<std::string>>> rows{
      {[&] { b.input(float32({2, -1})); }, invalid, {"[2,-1]"}},
      {[&] { b.input(float32(Shape(9, 1))); }, over, {"8 axes"}},
      {[&] { b.input(float32({1 << 29})); }, over, {"2 GiB"}},
      {[&] { b.input(float32({int64_t{1} << 32, int64_t{1} << 32})); }, over, {"2 GiB"}},
      {[&] { b.input({per_row, {2, 3}}); }, invalid, {"[2,3]", "3 scales"}},
      {[&] { b.broadcast(real, {1 << 28, 2, 3}); }, over, {"2 GiB"}},
      {[&] { b.broadcast(real, {3}); }, invalid, {"[2,3]", "[3]"}},
      {[&] { b.add(real, square); }, invalid, {"[2,3]", "[3,3]"}},
      {[&] { b.add(real, counts); }, invalid, {"float32", "int32"}},
      {[&] { b.add(words, words); }, unsupported, {"string"}},
      {[&] { b.add(weights, weights); }, unsupported, {"each channel"}},
      {[&] { b.binary(BinaryOp::kXor, real, real); }, invalid, {"integers", "float32[2,3]"}},
      {[&] { b.unary(UnaryOp::kExp, counts); }, invalid, {"int32[2,3]"}},
      {[&] { b.clamp(real, {6, 0}); }, invalid, {"6 and 0"}},
      {[&] { b.softmax(b.scalar(1)); }, invalid, {"axis"}},
      {[&] { b.select(counts, real, real); }, invalid, {"condition", "int32[2,3]"}},
      {[&] { b.concat({real, quantized}, 0); }, invalid, {"float32[2,3]", "quantized int8[2,3]"}},
      {[&] { b.concat({real, real}, -3); }, invalid, {"axis -3", "rank 2"}},
      {[&] { b.gather(real, pair, 0); }, invalid, {"indices", "float32[2]"}},
      {[&] { b.reinterpret(real, DType::kInt8); }, invalid, {"float32[2,3]", "int8[2,3]"}},
      {[&] { b.reinterpret(counts, DType::kString); }, invalid, {"int32[2,3]", "string[2,3]"}},
      {[&] { b.reshape(weights, {9}); }, unsupported, {"each channel"}},
      {[&] { b.resize(real, {}, 4, 4); }, invalid, {"[2,3]"}},
      {[&] { b.matmul(real, square, pair); }, invalid, {"bias [2]", "[2,3]"}},
      {[&] { b.matmul(quantized, square); }, invalid, {"quantized int8[2,3]", "float32[3,3]"}},
      {[&] { b.matmul(real, weights, {}, by_rows); }, invalid, {"float32[2,3]", "quantized int8[3,3]"}},
      {[&] { b.matmul(quantized, weights, triple, by_rows); }, invalid, {"bias float32[3]"}},
      {[&] { b.matmul(quantized, weights); }, unsupported, {"axis 0"}},
      {[&] { normalize(b, NormOp::kLayer, real, pair, {}, {1}, 0); }, invalid, {"[2,3]", "[3]", "[2]"}},
  };
  for (const auto& [action, code, facts] : rows) EXPECT_THAT(failure_of(action), is_error(code, facts));
}

TEST(Builder, InfersTheTypeOfEachResult) {
  Builder b;
  const ElementType bytes(DType::kUint8, 0.5F, 7);
  const Value x = b.input(float32({2, 1}));
  const Value q = b.input({bytes, {3}});
  const Value per_row = b.input({{DType::kInt8, {{1, 2}, {0, 0}, 0}}, {2, 3}});
  EXPECT_EQ(b.add(q, x).type(), (TensorType{bytes, {2, 3}}));
  EXPECT_EQ(b.add(q, x, {DType::kFloat32}).type(), float32({2, 3}));
  EXPECT_EQ(b.binary(BinaryOp::kLess, x, q).type(), (TensorType{DType::kBool, {2, 3}}));
  EXPECT_EQ(b.dequantize(q).type(), float32({3}));
  EXPECT_EQ(b.swap_last_axes(per_row).type(), (TensorType{{DType::kInt8, {{1, 2}, {0, 0}, 1}}, {3, 2}}));
}

TEST(Builder, AddsNoNodeThatChangesNothing) {
  Builder b;
  const Value x = b.input(float32({2, 3}));
  EXPECT_EQ(b.reshape(x, {-1, 3}), x);
  EXPECT_EQ(b.transpose(x, {0, 1}), x);
  EXPECT_EQ(b.convert(x, DType::kFloat32), x);
  EXPECT_EQ(b.clamp(x, {}), x);
  EXPECT_EQ(b.slice_axis(x, 1, 0, 3), x);
  EXPECT_EQ(b.pad(x, {{0, 0}, {0, 0}}), x);
  EXPECT_EQ(b.concat({b.input(float32({0, 3})), x}, 0), x);
  EXPECT_NE(b.slice_axis(x, 1, 2, 3, -1), x);
}

TEST(Builder, DropsNodesThatNoOutputNeeds) {
  Builder b;
  const Value x = b.input(float32({2}));
  b.set_label("unused");
  b.unary(UnaryOp::kExp, b.unary(UnaryOp::kAbs, x));
  b.set_label("used");
  const Value y = b.unary(UnaryOp::kNeg, x);
  const Graph graph = std::move(b).finish({y});
  ASSERT_THAT(graph.nodes, SizeIs(1));
  EXPECT_EQ(graph.nodes[0].label, "used");
}

TEST(Folding, LeavesOnlyTheNodesThatDependOnAnInput) {
  for (const auto& [evaluator, nodes] : {std::pair<Evaluator, size_t>{reference::evaluate, 1}, {nullptr, 3}}) {
    Builder b(evaluator);
    const Value matrix = b.constant(floats({2, 2}, {1, 2, 3, 4}));
    const Value sums = b.reduce(ReduceOp::kSum, b.matmul(matrix, matrix), {1}, false);
    const Value y = b.add(b.input(float32({2})), sums);
    const Graph graph = std::move(b).finish({y});
    EXPECT_THAT(graph.nodes, SizeIs(nodes));
    // The matrix squared is [[7, 10], [15, 22]].
    EXPECT_THAT(read_reals(run(graph, {floats({2}, {100, 200})})[0]), ElementsAre(117, 237));
  }
}

TEST(Folding, MakesAnEmptyResultAConstant) {
  Builder b;
  const Value y = b.add(b.input(float32({0, 1})), b.input(float32({3})));
  EXPECT_EQ(y.type(), float32({0, 3}));
  EXPECT_TRUE(y.is_constant());
  EXPECT_THAT(std::move(b).finish({y}).nodes, IsEmpty());
}

TEST(Folding, ChecksIndices) {
  Builder b(reference::evaluate);
  const Value table = b.constant(floats({3}, {10, 20, 30}));
  EXPECT_THAT(read_reals(b.gather(table, b.indices({2, 0}), 0).constant().tensor()), ElementsAre(30, 10));
  EXPECT_THAT(failure_of([&] { b.gather(table, b.indices({7}), 0); }), is_error("invalid-input", {"7"}));
}

// The expected values are NumPy's, for (x - x.mean(axes)) / sqrt(x.var(axes) + epsilon) * scale + bias.
TEST(LayerNorm, AgreesWithNumPy) {
  struct Row {
    Ints axes;
    double epsilon;
    Tensor scale;
    Tensor bias;
    Reals expected;
  };
  const std::vector<Row> rows{
      {{-1}, 1e-5, {}, {}, {-0.925819, -0.46291, 1.388729, -1.388729, 0.46291, 0.925819}},
      {{1},
       0.5,
       floats({3}, {1, 2, -1}),
       floats({3}, {0, 10, 20}),
       {-0.879883, 9.120117, 18.680176, -1.319824, 10.879883, 19.120117}},
      {{0}, 1, {}, floats({2}, {1, -1}), {1.928477, 1.707107, 1.928477, -1.928477, -1.707107, -1.928477}},
      {{1, 0}, 0, floats({3, 2}, {1, 2, 3, 4, 5, 6}), {}, {0, 1.019049, 8.492078, -3.396831, -1.358732, 0}},
  };
  const Tensor x = floats({2, 3}, {1, 2, 6, -4, 0, 1});
  for (const Row& row : rows) {
    SCOPED_TRACE(text("axes ", row.axes));
    Builder b(reference::evaluate);
    const auto parameter = [&](const Tensor& tensor) { return tensor ? b.constant(tensor) : Value(); };
    const Value y =
        normalize(b, NormOp::kLayer, b.input(x.type), parameter(row.scale), parameter(row.bias), row.axes, row.epsilon);
    EXPECT_EQ(y.type(), x.type);
    EXPECT_THAT(read_reals(run(std::move(b).finish({y}), {x})[0]), Pointwise(DoubleNear(1e-5), row.expected));
  }
}

}  // namespace
}  // namespace tensorlane
