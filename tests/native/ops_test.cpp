// The options of src/ops that no importer's cases cover. The expected values are worked out from the definitions.
#include <cmath>
#include <utility>

#include "ops/indexing.h"
#include "ops/ranking.h"
#include "ops/windows.h"
#include "support.h"

namespace tensorlane {
namespace {

using testing::ElementsAre;

Reals result_of(const Tensor& input, const std::function<Value(Builder&, Value)>& body) {
  Builder b;
  const Value y = body(b, b.input(input.type));
  const Graph graph = std::move(b).finish({y});
  return read_reals(run(graph, {input})[0]);
}

Tensor matrix() { return floats({2, 3}, {1, 5, 3, 4, 2, 6}); }

Value indices(Builder& b, const Shape& shape, const Ints& values) {
  return b.constant(integers(DType::kInt64, shape, values));
}

TEST(Indexing, FollowsItsRule) {
  const auto pick = [](IndexRule rule, int64_t column) {
    return result_of(matrix(),
                     [&](Builder& b, Value x) { return gather_nd(b, x, indices(b, {2}, {1, column}), rule); });
  };
  EXPECT_THAT(pick(IndexRule::kWrapped, -2), ElementsAre(2));
  EXPECT_THAT(pick(IndexRule::kClamped, -4), ElementsAre(4));
  EXPECT_THAT(pick(IndexRule::kClamped, 3), ElementsAre(6));
  EXPECT_THAT(failure_of([&] { pick(IndexRule::kWrapped, -4); }), is_error("invalid-input", {"-4"}));
  EXPECT_THAT(failure_of([&] { pick(IndexRule::kChecked, -1); }), is_error("invalid-input", {"-1"}));
}

TEST(Indexing, CombinesUpdatesWithWhatIsThere) {
  const auto scattered = [](std::optional<ReduceOp> reduction) {
    return result_of(matrix(), [&](Builder& b, Value x) {
      const Value updates = b.constant(floats({2, 2}, {10, 2, 3, 7}));
      return scatter_elements(b, x, indices(b, {2, 2}, {1, 1, 0, -1}), updates, 1, reduction, IndexRule::kWrapped);
    });
  };
  EXPECT_THAT(scattered({}), ElementsAre(1, 2, 3, 3, 2, 7));
  EXPECT_THAT(scattered(ReduceOp::kProduct), ElementsAre(1, 100, 3, 12, 2, 42));
  EXPECT_THAT(scattered(ReduceOp::kMin), ElementsAre(1, 2, 3, 3, 2, 6));
}

TEST(Indexing, UpdatesASliceInPlace) {
  const Tensor x = matrix();
  const std::vector<Tensor> inputs{x, floats({1, 2}, {8, 9}), integers(DType::kInt32, {2}, {1, 7})};
  reference::evaluate(UpdateSlice{}, {}, inputs, {&x, 1});
  EXPECT_THAT(read_reals(x), ElementsAre(1, 5, 3, 4, 8, 9));
}

TEST(Ranking, TakesTheLeastAlongAnyAxis) {
  const auto least = [](const Tensor& input, int64_t k, size_t result) {
    return result_of(input, [&](Builder& b, Value x) { return top_values(b, x, k, 0, false)[result]; });
  };
  EXPECT_THAT(least(matrix(), 1, 0), ElementsAre(1, 2, 3));
  EXPECT_THAT(least(floats({4}, {NAN, 2, -1, 2}), 4, 1), ElementsAre(2, 1, 3, 0));
  EXPECT_THAT(least(integers(DType::kInt64, {3}, {0, INT64_MAX, INT64_MIN}), 3, 1), ElementsAre(2, 0, 1));
}

TEST(ReduceWindow, DoesNotCountPadding) {
  const auto slide = [](ReduceOp op, const Tensor& input) {
    return result_of(input, [&](Builder& b, Value x) { return reduce_window(b, op, x, {{2}, {2, 2, 1, 1, 0}}); });
  };
  EXPECT_THAT(slide(ReduceOp::kMean, matrix()), ElementsAre(2.5, 4));
  EXPECT_THAT(slide(ReduceOp::kProduct, matrix()), ElementsAre(4, 180));
  EXPECT_THAT(slide(ReduceOp::kMax, integers(DType::kInt8, {2, 3}, {-1, -5, -3, -4, -2, -6})), ElementsAre(-1, -2));
}

}  // namespace
}  // namespace tensorlane
