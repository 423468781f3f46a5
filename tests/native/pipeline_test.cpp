// What the pipeline of passes makes of a graph. Each result is compared with that of the graph as it was built.
#include "passes/pipeline.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ops/norms.h"
#include "support.h"

namespace tensorlane {
namespace {

using testing::DoubleNear;
using testing::Pointwise;
using enum UnaryOp;

using Body = std::function<Values(Builder& b, Value x)>;

Tensor varied(const TensorType& type) {
  Reals values(type.count());
  for (size_t i = 0; i < values.size(); ++i) values[i] = 1 + 2 * std::sin(static_cast<double>(i * i));
  return Tensor::of_reals(type, values);
}

Value weights(Builder& b, const Shape& shape) { return b.constant(varied(float32(shape))); }

Graph optimized(const TensorType& input, const Body& body) {
  const auto build = [&](bool is_exact) {
    Builder b(reference::evaluate, is_exact);
    const Values outputs = body(b, b.input(input));
    return optimize(std::move(b), outputs);
  };
  const Graph plain = build(true);
  Graph graph = build(false);
  const std::vector<Tensor> expected = run(plain, {varied(input)});
  const std::vector<Tensor> actual = run(graph, {varied(input)});
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(actual[i].type, expected[i].type);
    EXPECT_THAT(read_reals(actual[i]), Pointwise(DoubleNear(1e-4), read_reals(expected[i])));
  }
  return graph;
}

template <class Kind>
ptrdiff_t count_of(const Graph& graph) {
  return std::ranges::count_if(graph.nodes, [](const Node& node) { return node.as<Kind>() != nullptr; });
}

Value mean(Builder& b, Value x, const Ints& axes = {-1}, bool keep = true) {
  return b.reduce(ReduceOp::kMean, x, axes, keep);
}

Value inverse_deviation(Builder& b, Value x, Value center) {
  return b.unary(kRsqrt, b.add(mean(b, b.binary(BinaryOp::kSquaredDifference, x, center)), b.scalar(1e-3)));
}

struct Row {
  const char* name;
  Body body;
  // How many nodes are left, of which one is the composite. 0 means that there is no composite.
  size_t nodes;
};

template <class Kind>
void check_recognition(const Shape& input, const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    SCOPED_TRACE(row.name);
    const Graph graph = optimized(float32(input), row.body);
    EXPECT_EQ(count_of<Kind>(graph), row.nodes > 0 ? 1 : 0);
    if (row.nodes > 0) EXPECT_EQ(graph.nodes.size(), row.nodes);
  }
}

// The input has as many rows as features, so a statistic that lies along the wrong axis broadcasts too.
TEST(Recognition, FindsNormsAndNothingThatOnlyLooksLikeOne) {
  const auto torch = [](const Shape& statistics) {
    return [=](Builder& b, Value x) {
      const auto kept = [&](Value v) { return b.reshape(v, statistics); };
      const Value m = mean(b, x, {0, 2}, false);
      const Value variance = mean(b, b.binary(BinaryOp::kSquaredDifference, x, b.reshape(m, {1, 4, 1})), {0, 2}, false);
      const Value r = b.unary(kRsqrt, b.add(variance, b.scalar(1e-5)));
      const Value y = b.add(b.mul(x, kept(r)), kept(b.sub(b.scalar(0), b.mul(r, m))));
      return Values{b.add(b.mul(y, weights(b, {4})), weights(b, {1, 4}))};
    };
  };
  const auto plain = [](const std::function<Values(Builder&, Value x, Value m, Value r)>& rest) {
    return [=](Builder& b, Value x) {
      const Value m = mean(b, x);
      return rest(b, x, m, inverse_deviation(b, x, m));
    };
  };
  const auto rms = [](Builder& b, Value x, Value epsilon) {
    return Values{b.mul(b.mul(x, b.unary(kRsqrt, b.add(mean(b, b.mul(x, x)), epsilon))), weights(b, {4}))};
  };
  const std::vector<Row> rows{
      {"PyTorch", torch({1, 4, 1}), 1},
      {"Keras", plain([](Builder& b, Value x, Value m, Value r) {
         const Value factor = b.mul(r, weights(b, {4}));
         return Values{b.add(b.mul(x, factor), b.add(b.mul(b.unary(kNeg, m), factor), weights(b, {4})))};
       }),
       1},
      {"TensorFlow", plain([](Builder& b, Value x, Value m, Value r) {
         const Value factor = b.mul(r, weights(b, {4}));
         return Values{b.add(b.mul(x, factor), b.sub(weights(b, {4}), b.mul(m, factor)))};
       }),
       1},
      {"ONNX",
       [](Builder& b, Value x) {
         const Value centered = b.sub(x, mean(b, x, {1, 2}));
         const Value variance = mean(b, b.binary(BinaryOp::kPow, centered, b.scalar(2)), {1, 2});
         return Values{b.mul(b.div(centered, b.unary(kSqrt, b.add(variance, b.scalar(1e-5)))), weights(b, {4, 4}))};
       },
       1},
      {"RMS", [&](Builder& b, Value x) { return rms(b, x, b.scalar(1e-6)); }, 1},
      {"read before its scale", plain([](Builder& b, Value x, Value m, Value r) {
         const Value y = b.mul(b.sub(x, m), r);
         return Values{y, b.mul(y, weights(b, {4}))};
       }),
       2},
      {"a scale for each row", plain([](Builder& b, Value x, Value m, Value r) {
         return Values{b.mul(b.mul(b.sub(x, m), r), weights(b, {4, 1}))};
       }),
       2},
      {"statistics along the wrong axis", torch({1, 1, 4}), 0},
      {"an epsilon for each row",
       [&](Builder& b, Value x) { return rms(b, x, b.constant(floats({4, 1}, {1, 2, 3, 4}))); }, 0},
      {"the mean is an output",
       plain([](Builder& b, Value x, Value m, Value r) { return Values{b.mul(b.sub(x, m), r), m}; }), 0},
      {"the mean is added", plain([](Builder& b, Value x, Value m, Value r) { return Values{b.mul(b.add(x, m), r)}; }),
       0},
      {"not centered", plain([](Builder& b, Value x, Value /*m*/, Value r) { return Values{b.mul(x, r)}; }), 0},
      {"bounds", plain([](Builder& b, Value x, Value m, Value r) {
         return Values{b.mul(b.sub(x, m, {.bounds = {.min = 0}}), r)};
       }),
       0},
      {"another mean",
       plain([](Builder& b, Value x, Value /*m*/, Value r) { return Values{b.mul(b.sub(x, mean(b, x, {1})), r)}; }), 0},
  };
  check_recognition<Normalization>({1, 4, 4}, rows);
}

TEST(Recognition, FindsAttention) {
  const auto around = [](const std::function<Value(Builder&, Value scores)>& between) {
    return [=](Builder& b, Value x) { return Values{b.matmul(between(b, b.matmul(x, x)), x)}; };
  };
  const std::vector<Row> rows{
      {"Keras", around([](Builder& b, Value scores) {
         const Value keep = b.constant(integers(DType::kBool, {3, 3}, {1, 0, 0, 1, 1, 0, 1, 1, 1}));
         return b.softmax(b.select(keep, b.mul(scores, b.scalar(0.5)), b.scalar(-2)));
       }),
       1},
      {"PyTorch", around([](Builder& b, Value scores) {
         return b.reshape(b.softmax(b.add(weights(b, {2, 1, 1, 3}), b.reshape(scores, {2, 2, 3, 3}))), {4, 3, 3});
       }),
       5},
      {"divided", around([](Builder& b, Value scores) { return b.softmax(b.div(scores, b.scalar(8))); }), 1},
      {"without NaNs", around([](Builder& b, Value scores) {
         const Value shares = b.softmax(scores);
         return b.select(b.binary(BinaryOp::kNotEqual, shares, shares), b.scalar(0), shares);
       }),
       1},
      {"NaNs become 1", around([](Builder& b, Value scores) {
         const Value shares = b.softmax(scores);
         return b.select(b.binary(BinaryOp::kNotEqual, shares, shares), b.scalar(1), shares);
       }),
       0},
      {"scaled operands",
       [](Builder& b, Value x) {
         const Value scores = b.matmul(b.mul(x, b.scalar(0.5)), b.mul(b.scalar(0.25), x));
         return Values{b.matmul(b.softmax(scores), x)};
       },
       1},
      {"the scaled keys are the values",
       [](Builder& b, Value x) {
         const Value keys = b.mul(x, b.scalar(0.5));
         return Values{b.matmul(b.softmax(b.matmul(x, keys)), keys)};
       },
       2},
      {"a mask for each query", around([](Builder& b, Value scores) {
         return b.softmax(b.reshape(b.add(weights(b, {3, 1, 3}), b.reshape(scores, {4, 3, 1, 3})), {4, 3, 3}));
       }),
       5},
      {"other rows",
       around([](Builder& b, Value scores) { return b.reshape(b.softmax(b.reshape(scores, {4, 1, 9})), {4, 3, 3}); }),
       0},
      {"scaled after the mask",
       around([](Builder& b, Value scores) { return b.softmax(b.mul(b.add(scores, weights(b, {3})), b.scalar(2))); }),
       0},
      {"the shares are an output",
       [](Builder& b, Value x) {
         const Value shares = b.softmax(b.matmul(x, x));
         return Values{b.matmul(shares, x), shares};
       },
       0},
  };
  check_recognition<Attention>({4, 3, 3}, rows);
}

Value conv_nchw(Builder& b, Value x, Value filter, Value bias = {}) {
  const Ints last{0, 2, 3, 1};
  const Conv2d conv{{{filter.dim(2)}, {filter.dim(3)}}};
  return b.transpose(b.conv2d(b.transpose(x, last), b.transpose(filter, last), bias, conv), inverse_of(last));
}

TEST(Pipeline, MovesTransposesPastANorm) {
  const Graph graph = optimized(float32({1, 2, 3, 4}), [](Builder& b, Value x) {
    x = conv_nchw(b, x, weights(b, {2, 2, 1, 1}));
    x = normalize(b, NormOp::kLayer, x, weights(b, {4, 2}), {}, {3, 1}, 1e-5);
    return Values{conv_nchw(b, x, weights(b, {2, 2, 1, 1}))};
  });
  EXPECT_EQ(count_of<Transpose>(graph), 2);
}

TEST(Pipeline, LeavesATransposeThatWouldGrow) {
  const Graph graph = optimized(
      float32({2, 3}), [](Builder& b, Value x) { return Values{b.pad(b.swap_last_axes(x), {{1, 1}, {1, 1}})}; });
  EXPECT_NE(graph.nodes[0].as<Transpose>(), nullptr);
}

// Moving the axes of a filter of one tap is a reshape, and of a larger one a transpose.
TEST(Pipeline, FindsQuantizedWeightsBehindTheirLayout) {
  const ElementType bytes(DType::kInt8, 0.25F, 1);
  for (const int64_t taps : {1, 2}) {
    const Graph graph = optimized({bytes, {1, 3, 2, 2}}, [&](Builder& b, Value x) {
      const Value filter = b.constant(varied({{DType::kInt8, {{0.5F, 0.25F}, {0, 0}, 0}}, {2, 3, taps, taps}}));
      const Value bias = b.constant(integers({DType::kInt32, {{0.125F, 0.0625F}, {0, 0}, 0}}, {2}, {8, -16}));
      const Value y = conv_nchw(b, b.dequantize(x), b.dequantize(filter), b.dequantize(bias));
      return Values{b.convert(y, ElementType(DType::kInt8, 0.3F, 0))};
    });
    EXPECT_EQ(count_of<Convert>(graph), 0);
  }
}

TEST(Pipeline, KeepsInFloatWhatIntegersWouldChange) {
  const ElementType bytes(DType::kInt8, 0.3F, 0);
  const Value none;
  const auto table = [&](Builder& b) { return b.constant(varied({bytes, {2048, 2}})); };
  // The bound lies between two steps.
  optimized({bytes, {1, 2, 2, 1}}, [](Builder& b, Value x) {
    return Values{b.pool2d(b.dequantize(x), {PoolOp::kMax, {}}, {.bounds = {0, 1}})};
  });
  const Graph dynamic = optimized({bytes, {1, 2}}, [&](Builder& b, Value x) {
    return Values{b.convert(b.matmul(b.dequantize(x), table(b), none, {true, DynamicRange::kSymmetric}), bytes)};
  });
  EXPECT_EQ(count_of<Convert>(dynamic), 2);
  const Graph unfused = optimized({bytes, {1, 2}}, [&](Builder& b, Value x) {
    return Values{b.matmul(b.dequantize(x), b.dequantize(table(b)), none, {true})};
  });
  EXPECT_TRUE(unfused.nodes.back().inputs[1].constant().data->is_deferred());
}

}  // namespace
}  // namespace tensorlane
