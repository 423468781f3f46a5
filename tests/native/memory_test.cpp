// The CPU backend's arena and memory plan. Seeded cases check that memory in use is never given out twice.
#include <algorithm>
#include <random>
#include <utility>

#include "backends/cpu/memory_plan.h"
#include "base/arena.h"
#include "support.h"

namespace tensorlane::cpu {
namespace {

using testing::ElementsAre;

constexpr unsigned kSeeds = 200;

TEST(Arena, ReusesMemoryThatIsFree) {
  const std::vector<std::pair<std::vector<Block>, size_t>> rows{
      {{}, 0},
      {{{1, 0, 0}, {17, 0, 0}}, 48},
      {{{64, 0, 1}, {64, 2, 3}}, 64},
      {{{64, 0, 1}, {64, 1, 2}}, 128},
      {{{64, 0, 1}, {64, 1, 2}, {64, 2, 3}, {64, 3, 4}}, 128},
      // The last two fit in the gap that the first leaves below the second.
      {{{128, 0, 0}, {96, 0, 2}, {64, 1, 2}, {64, 2, 2}}, 224},
  };
  for (auto [blocks, size] : rows) EXPECT_EQ(plan_arena(blocks), size);
}

TEST(Arena, RefusesMoreThanWasmCanAddress) {
  std::vector<Block> blocks(3, {INT32_MAX, 0, 0});
  EXPECT_THAT(failure_of([&] { plan_arena(blocks); }), is_error("out-of-memory", {"4 GiB"}));
}

TEST(Arena, NeverOverlapsLiveBlocks) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(text("seed ", seed));
    std::mt19937 random(seed);
    // The first has more blocks than are fitted.
    std::vector<Block> blocks(seed == 0 ? 4400 : 1 + random() % 40);
    for (Block& block : blocks) {
      block.size = random() % 300;
      block.first = random() % 20;
      block.last = block.first + random() % 6;
    }
    const size_t total = plan_arena(blocks);
    for (const Block& a : blocks) {
      ASSERT_EQ(a.offset % Bytes::kAlignment, 0U);
      ASSERT_LE(a.offset + a.size, total);
      for (const Block& b : blocks) {
        const bool same_time = std::max(a.first, b.first) <= std::min(a.last, b.last);
        const bool same_place = std::max(a.offset, b.offset) < std::min(a.offset + a.size, b.offset + b.size);
        ASSERT_FALSE(&a != &b && same_time && same_place);
      }
    }
  }
}

TEST(Arena, StaysSmallForALongChain) {
  std::vector<Block> blocks;
  for (size_t step = 0; step < 6000; ++step) blocks.push_back({64, step, step + 1});
  EXPECT_EQ(plan_arena(blocks), 4 * 64U);
}

std::vector<Step> steps_of(const Graph& graph, const Kernel& kernel = {}) {
  std::vector<Step> steps;
  for (const Node& node : graph.nodes) {
    if (node.as<Reshape>() == nullptr) steps.push_back({&node, kernel});
  }
  return steps;
}

MemoryPlan plan_with(const Graph& graph, const Kernel& kernel) {
  std::vector<Step> steps = steps_of(graph, kernel);
  return plan_memory(graph, steps);
}

TEST(MemoryPlan, RunsAChainInTwoBuffersOrInPlace) {
  Builder b;
  Value x = b.input(float32({16}));
  for (int i = 0; i < 5; ++i) x = b.unary(UnaryOp::kNeg, x);
  const Graph graph = std::move(b).finish({x});
  EXPECT_EQ(plan_with(graph, {}).arena_size, 128U);
  EXPECT_EQ(plan_with(graph, {.run = {}, .works_in_place = true}).arena_size, 64U);
}

TEST(MemoryPlan, KeepsAReshapedOutputOutOfTheArena) {
  Builder b;
  const Value y = b.unary(UnaryOp::kNeg, b.input(float32({6})));
  const Value output = b.reshape(b.reshape(y, {2, 3}), {3, 2});
  const Graph graph = std::move(b).finish({output});
  const MemoryPlan plan = plan_with(graph, {});
  EXPECT_EQ(plan.owners[output.id()], y);
  EXPECT_THAT(plan.results, ElementsAre(y));
  EXPECT_EQ(plan.arena_size, 0U);
}

TEST(MemoryPlan, HoldsTheConstantsThatAKernelReads) {
  Builder b;
  const Value weights = b.constant(floats({2, 1}, {1, 2}));
  const Value y = b.matmul(b.input(float32({1, 2})), weights);
  const Graph graph = std::move(b).finish({y});
  EXPECT_THAT(plan_with(graph, {}).constants, ElementsAre(weights));
}

// Branches and joins of several sizes and types, with reshapes between them.
Graph random_graph(std::mt19937& random) {
  Builder b;
  Values values{b.input(float32({4}))};
  const auto recent = [&] { return values[values.size() - 1 - random() % std::min<size_t>(values.size(), 4)]; };
  const auto flat = [&](Value x) { return b.reshape(b.convert(x, DType::kFloat32), {-1}); };
  for (int i = 0; i < 25; ++i) {
    const Value x = recent();
    const Value other = recent();
    switch (random() % 5) {
      case 0: values.push_back(b.unary(UnaryOp::kNeg, x)); break;
      case 1: values.push_back(b.reshape(x, {2, -1})); break;
      case 2: values.push_back(b.convert(x, DType::kFloat16)); break;
      case 3: values.push_back(b.slice_axis(b.concat({flat(x), flat(other)}, 0), 0, 0, x.count() + 2)); break;
      default: values.push_back(b.add(x, x.shape() == other.shape() ? other : x)); break;
    }
  }
  return std::move(b).finish({values.back(), recent(), values[random() % values.size()]});
}

// Plays a plan through, with each byte of the arena marked by the value that last wrote it.
class MarkedArena {
 public:
  explicit MarkedArena(const MemoryPlan& plan) : plan_(plan), marks_(plan.arena_size) {}

  void write(Value value) { std::ranges::fill(bytes_of(value), value); }
  void scribble(size_t offset, size_t size) { std::ranges::fill(std::span(marks_).subspan(offset, size), Value()); }
  bool is_intact(Value value) {
    return std::ranges::all_of(bytes_of(value), [&](Value mark) { return mark == plan_.owners[value.id()]; });
  }
  // Empty for a value that lives elsewhere.
  std::span<Value> bytes_of(Value value) {
    const auto placed = std::ranges::find(plan_.intermediates, plan_.owners[value.id()], &MemoryPlan::Placed::value);
    if (placed == plan_.intermediates.end()) return {};
    return std::span(marks_).subspan(placed->offset, value.type().byte_size());
  }

 private:
  const MemoryPlan& plan_;
  Values marks_;
};

void play(const Step& step, const MemoryPlan& plan, MarkedArena& arena) {
  const Value output = step.node->output();
  ASSERT_NE(arena.bytes_of(output).empty(), std::ranges::count(plan.results, output) == 0);
  for (const Value input : step.node->inputs) ASSERT_TRUE(arena.is_intact(input));
  arena.write(output);
  arena.scribble(step.workspace_offset, step.kernel.workspace_size);
  ASSERT_TRUE(arena.is_intact(output));
  for (const Value input : step.node->inputs) {
    const bool replaced = step.kernel.works_in_place && arena.bytes_of(input).data() == arena.bytes_of(output).data() &&
                          input.type().byte_size() == output.type().byte_size();
    ASSERT_TRUE(replaced || arena.is_intact(input));
  }
}

TEST(MemoryPlan, NeverOverwritesAValueThatIsStillNeeded) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(text("seed ", seed));
    std::mt19937 random(seed);
    const Graph graph = random_graph(random);
    std::vector<Step> steps = steps_of(graph);
    for (Step& step : steps) {
      step.kernel.works_in_place = random() % 2 == 0;
      step.kernel.workspace_size = random() % 3 * 20;
    }
    const MemoryPlan plan = plan_memory(graph, steps);
    MarkedArena arena(plan);
    for (const Step& step : steps) ASSERT_NO_FATAL_FAILURE(play(step, plan, arena));
    for (const Value output : graph.outputs) ASSERT_TRUE(arena.bytes_of(output).empty());
  }
}

}  // namespace
}  // namespace tensorlane::cpu
