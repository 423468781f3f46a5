// What a WebNN plan calls, and what it reports that a context cannot run.
#include <utility>

#include "backends/webnn/legalize.h"
#include "backends/webnn/plan.h"
#include "ops/norms.h"
#include "runtime/placement.h"
#include "support.h"

namespace tensorlane::webnn {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pointwise;
using testing::StartsWith;

// A context that takes everything up to rank 4, except for one method or data type.
class AllBut : public Limits {
 public:
  explicit AllBut(std::string_view refused = "") : refused_(refused) {}

  bool accepts(std::string_view method, std::string_view /*operand*/, std::string_view data_type,
               size_t rank) const override {
    return method != refused_ && data_type != refused_ && rank <= 4;
  }

 private:
  std::string_view refused_;
};

using Body = std::function<Value(Builder& b, Value x)>;

Graph graph_of(const TensorType& input, const Body& body) {
  Builder b;
  b.set_label("#0");
  const Value y = body(b, b.input(input));
  return std::move(b).finish({y});
}

std::vector<std::string> methods_of(const DevicePlan& plan) {
  constexpr std::string_view kKey = R"("method":")";
  const std::string& json = plan.commands.str();
  std::vector<std::string> methods;
  for (size_t at = json.find(kKey); at != std::string::npos; at = json.find(kKey, at)) {
    at += kKey.size();
    methods.push_back(json.substr(at, json.find('"', at) - at));
  }
  return methods;
}

Value negate(Builder& b, Value x) { return b.unary(UnaryOp::kNeg, x); }

Value product(Builder& b, Value x) { return b.matmul(x, x); }

// The refused node is in the middle, with a product on one side and only a negation on the other.
TEST(WebnnPlacement, TakesTheSideWithMoreWork) {
  const Tensor input = floats({2, 2}, {1, 2, 3, 4});
  for (const bool is_heavy_first : {true, false}) {
    const Graph graph = graph_of(input.type, [&](Builder& b, Value x) {
      const Value refused = b.unary(UnaryOp::kAbs, (is_heavy_first ? product : negate)(b, x));
      return b.add((is_heavy_first ? negate : product)(b, refused), x);
    });
    const auto device = make_device("webnn", {[&](std::string_view limit) {
                                      if (limit == "maxTensorByteLength") return 1e9;
                                      return limit == "prefersChannelsFirst" || limit.starts_with("abs ") ? 0.0 : 1.0;
                                    }});
    std::vector<DevicePlan> plans;
    const Placement placement = place(graph, *device, plans);
    EXPECT_THAT(placement.obstacles, testing::SizeIs(1));
    ASSERT_THAT(plans, testing::SizeIs(1));
    EXPECT_THAT(methods_of(plans[0]), testing::Contains("gemm"));
    EXPECT_EQ(placement.entries[0].part.is_segment, is_heavy_first);
  }
}

TEST(WebnnPlan, RefusesATensorThatIsOverTheContextsLimit) {
  AllBut limits;
  limits.max_tensor_bytes = 16;
  EXPECT_THAT(make_plan(graph_of(float32({4}), negate), limits).obstacles, IsEmpty());
  EXPECT_THAT(make_plan(graph_of(float32({5}), negate), limits).obstacles,
              ElementsAre(HasSubstr("maxTensorByteLength of 16")));
}

TEST(WebnnPlan, WrapsQuantizedArithmeticInConversions) {
  const DevicePlan plan = make_plan(graph_of({{DType::kInt8, 0.5F, 0}, {2}}, negate), AllBut());
  EXPECT_THAT(plan.obstacles, IsEmpty());
  EXPECT_THAT(methods_of(plan), ElementsAre("input", "constant", "constant", "dequantizeLinear", "neg", "constant",
                                            "constant", "quantizeLinear"));
}

TEST(WebnnPlan, ComputesEachOutputOnceAndDeclaresNoUnusedInput) {
  Builder b;
  b.input(float32({2}));
  const Value x = b.input(float32({2}));
  const Value y = b.add(x, x, {.bounds = {.min = 0}});
  const DevicePlan plan = make_plan(std::move(b).finish({y, y, x}), AllBut());
  EXPECT_THAT(plan.obstacles, IsEmpty());
  EXPECT_THAT(methods_of(plan), ElementsAre("input", "add", "relu", "reshape", "reshape"));
}

TEST(WebnnPlan, TakesALayerNormWholeIfTheContextDoes) {
  const Graph graph = graph_of(float32({2, 3}), [](Builder& b, Value x) {
    return normalize(b, NormOp::kLayer, x, b.constant(floats({3}, {1, 2, 3})), {}, {1}, 1e-5);
  });
  EXPECT_THAT(methods_of(make_plan(graph, AllBut())), ElementsAre("constant", "input", "layerNormalization"));
  const DevicePlan decomposed = make_plan(graph, AllBut("layerNormalization"));
  EXPECT_THAT(decomposed.obstacles, IsEmpty());
  EXPECT_THAT(methods_of(decomposed), testing::Contains("reduceMean").Times(2));
}

TEST(WebnnPlan, NamesTheObstacle) {
  struct Row {
    TensorType input;
    Body body;
    const char* refused;
    const char* reason;
  };
  const TensorType reals = float32({3});
  const TensorType counts{DType::kInt32, {3}};
  const std::vector<Row> rows{
      {reals, negate, "neg", "neg does not take float32"},
      {counts, negate, "int32", "does not take int32"},
      {float32({1, 1, 1, 1, 2}), negate, "", "rank 5"},
      {reals, [](Builder& b, Value x) { return b.add(x, x, {.bounds = {0, 6}}); }, "clamp", "clamp does not take"},
      {reals, [](Builder& b, Value x) { return b.binary(BinaryOp::kAtan2, x, x); }, "", "no such operator"},
      {reals, [](Builder& b, Value x) { return b.opaque({x}, {x.type()}, {})[0]; }, "", "no such operator"},
      {counts, [](Builder& b, Value x) { return b.div(x, x); }, "", "integers"},
      {counts, [](Builder& b, Value x) { return b.gather(x, x, 0); }, "", "out of range"},
      {reals, [](Builder& b, Value x) { return b.emit(Gather{0}, {x, b.indices({3})}, {float32({1})})[0]; }, "",
       "out of range"},
      {reals, [](Builder& b, Value x) { return b.reinterpret(x, DType::kInt32); }, "", "reinterpret"},
      {float32({0}), [](Builder& b, Value x) { return b.pad(x, {{1}, {1}}); }, "", "empty"},
  };
  for (const Row& row : rows) {
    const std::vector<std::string> obstacles = make_plan(graph_of(row.input, row.body), AllBut(row.refused)).obstacles;
    EXPECT_THAT(obstacles, testing::Contains(AllOf(StartsWith("#0: "), HasSubstr(row.reason))));
  }
}

TEST(WebnnPlan, ListsEveryOperatorThatCannotRunOnce) {
  const Graph graph = graph_of(float32({3}), [](Builder& b, Value x) {
    x = negate(b, negate(b, x));
    b.set_label("#1");
    x = b.add(x, x);
    b.set_label("#2");
    return b.binary(BinaryOp::kFloorMod, x, x);
  });
  EXPECT_THAT(make_plan(graph, AllBut("neg")).obstacles, ElementsAre(StartsWith("#0: "), StartsWith("#2: ")));
}

TEST(WebnnPlan, ReportsAnOutputThatTheContextCannotReturn) {
  EXPECT_THAT(make_plan(graph_of(float32({3}), negate), AllBut("output")).obstacles,
              ElementsAre(AllOf(StartsWith("the outputs: "), HasSubstr("float32"))));
}

TEST(WebnnLegalization, KeepsAnswers) {
  const Window pair{.height = {}, .width = {.size = 2, .pad_before = 1}};
  const auto spread = [&](Builder& b, Value x) {
    return b.conv_transpose2d(x, b.constant(floats({1, 1, 2, 1}, {1, 10})), b.constant(floats({1}, {0.5})), {pair}, 1,
                              3);
  };
  const auto two_outputs = [&](Builder& b, Value x) {
    return b.conv2d(x, b.constant(floats({1, 1, 2, 2}, {1, 2, 10, 0})), {}, {pair, 1, FilterLayout::kIhwo});
  };
  // The input is one row of pixels: 1, 4, 16.
  const std::vector<std::pair<Body, Reals>> rows{
      {[](Builder& b, Value x) { return b.unary(UnaryOp::kRsqrt, x); }, {1, 0.5, 0.25}},
      {[](Builder& b, Value x) { return b.unary(UnaryOp::kSquare, x, {.bounds = {.max = 20}}); }, {1, 16, 20}},
      {[](Builder& b, Value x) { return b.binary(BinaryOp::kSquaredDifference, x, b.scalar(6)); }, {25, 4, 100}},
      {[&](Builder& b, Value x) { return b.pool2d(x, {PoolOp::kAverage, pair}); }, {1, 2.5, 10}},
      {[](Builder& b, Value x) { return b.resize(x, {}, 1, 6); }, {1, 1, 4, 4, 16, 16}},
      {[](Builder& b, Value x) { return b.resize(x, {.linear = true, .align_corners = true}, 1, 5); },
       {1, 2.5, 4, 10, 16}},
      {spread, {14.5, 56.5, 160.5}},
      {two_outputs, {10, 0, 41, 2, 164, 8}},
  };
  const Tensor input = floats({1, 1, 3, 1}, {1, 4, 16});
  for (const auto& [body, expected] : rows) {
    const Graph legal = legalize(graph_of(input.type, body), AllBut(), reference::evaluate);
    EXPECT_THAT(read_reals(run(legal, {input})[0]), Pointwise(DoubleNear(1e-6), expected));
  }
}

}  // namespace
}  // namespace tensorlane::webnn
