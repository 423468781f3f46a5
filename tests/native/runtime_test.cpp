// Stages and state, on programs that are written out here instead of read from a file.
#include <memory>
#include <optional>
#include <utility>

#include "base/limits.h"
#include "runtime/comparison.h"
#include "runtime/session.h"
#include "support.h"

namespace tensorlane {
namespace {

using testing::ElementsAre;
using testing::Optional;

// An instruction with its lowering. It writes one slot: the next after the inputs and the lines before it.
struct Line {
  const char* label;
  std::vector<Slot> reads;
  std::function<void(Scope& scope, const std::vector<Slot>& reads, Slot result)> lower;
};

// One function, which returns the result of its last line.
class Listing : public Importer {
 public:
  Listing(const std::vector<TensorType>& inputs, std::vector<Line> lines) : lines_(std::move(lines)) {
    Function& function = program_.functions.emplace_back();
    Signature& signature = program_.signatures.emplace_back();
    Slot slot = 0;
    for (const TensorType& type : inputs) {
      signature.inputs.push_back({text("input", slot), slot, type, std::nullopt});
      function.inputs.push_back(slot++);
    }
    for (const Line& line : lines_) function.instructions.push_back({line.reads, {slot++}});
    function.constants.resize(slot);
    function.outputs = {slot - 1};
    signature.outputs.push_back({"output", 0, float32({}), std::nullopt});
  }

  const Program& program() const override { return program_; }
  std::string label(size_t /*function*/, size_t instruction) const override { return lines_[instruction].label; }
  void lower(size_t function, size_t instruction, Scope& scope) const override {
    const auto& [reads, writes] = program_.functions[function].instructions[instruction];
    lines_[instruction].lower(scope, reads, writes[0]);
  }

 private:
  std::vector<Line> lines_;
  Program program_;
};

Line add(Slot a, Slot b) {
  return {"ADD", {a, b}, [](Scope& s, const auto& in, Slot out) {
            s.set(out, s.builder().add(s.get(in[0]), s.get(in[1])));
          }};
}

Line gather(Slot x, Slot indices) {
  return {"GATHER", {x, indices}, [](Scope& s, const auto& in, Slot out) {
            s.set(out, s.builder().gather(s.get(in[0]), s.get(in[1]), 0));
          }};
}

Line shape_of(Slot x) {
  return {
      "SHAPE", {x}, [](Scope& s, const auto& in, Slot out) { s.set(out, s.builder().indices(s.get(in[0]).shape())); }};
}

// The shape of its result is the data of a tensor.
Line fill(Slot value, Slot shape) {
  return {"FILL", {value, shape}, [](Scope& s, const auto& in, Slot out) {
            const Shape sizes = read_integers(s.known(in[1]));
            s.set(out, s.builder().broadcast(s.get(in[0]), sizes));
          }};
}

// Adds to a variable that starts as 0, and gives its new value.
Line accumulate(Slot x) {
  return {"ACCUMULATE", {x}, [](Scope& s, const auto& in, Slot out) {
            const size_t variable = s.variable("total", [] { return floats({}, {0}); });
            const Value total = s.builder().add(s.load(variable), s.get(in[0]));
            s.store(variable, total);
            s.set(out, total);
          }};
}

using HostStep = std::function<std::vector<Tensor>(Host& host, const std::vector<Tensor>& inputs)>;

Line interpreted(const char* label, Slot x, const HostStep& step) {
  return {label, {x}, [step](Scope& s, const auto& in, Slot out) {
            Host& host = s.interpret();
            const std::vector<Tensor> results = step(host, {s.known(in[0])});
            s.set(out, s.builder().constant(results[0]));
          }};
}

std::shared_ptr<Model> model_of(const std::vector<TensorType>& inputs, std::vector<Line> lines) {
  return std::make_shared<Model>(std::make_unique<Listing>(inputs, std::move(lines)));
}

const Signature& signature_of(const Session& session) { return session.model()->program().signatures[0]; }

Reals invoke(Session& session, const std::vector<Tensor>& inputs) {
  session.begin(signature_of(session), inputs).step();
  const Tensor output = session.commit()[0];
  session.end();
  return read_reals(output);
}

Tensor number(double value) { return floats({}, {value}); }
Tensor list(const Ints& values) { return integers(DType::kInt32, {std::ssize(values)}, values); }

TEST(Stages, AreCachedByShape) {
  const auto model = model_of({float32({2})}, {add(0, 0), add(0, 1)});
  Session session(model);
  EXPECT_THAT(invoke(session, {floats({2}, {1, 2})}), ElementsAre(3, 6));
  EXPECT_THAT(invoke(session, {floats({2}, {3, 4})}), ElementsAre(9, 12));
  EXPECT_EQ(model->stages_lowered(), 1U);
  EXPECT_THAT(invoke(session, {floats({1}, {5})}), ElementsAre(15));
  EXPECT_THAT(invoke(session, {floats({2}, {6, 7})}), ElementsAre(18, 21));
  EXPECT_EQ(model->stages_lowered(), 2U);
}

TEST(Stages, AreCachedByTheValuesThatAShapeNeeds) {
  const auto model = model_of({float32({}), list({0}).type}, {fill(0, 1)});
  Session session(model);
  EXPECT_THAT(invoke(session, {number(7), list({2})}), ElementsAre(7, 7));
  EXPECT_THAT(invoke(session, {number(8), list({2})}), ElementsAre(8, 8));
  EXPECT_EQ(model->stages_lowered(), 1U);
  EXPECT_THAT(invoke(session, {number(8), list({3})}), ElementsAre(8, 8, 8));
  EXPECT_THAT(invoke(session, {number(9), list({2})}), ElementsAre(9, 9));
  EXPECT_EQ(model->stages_lowered(), 2U);
}

TEST(Stages, EndWhereAShapeNeedsAComputedValue) {
  const auto model = model_of({float32({}), list({0}).type}, {add(1, 1), fill(0, 2)});
  Session session(model);
  EXPECT_EQ(session.infer_outputs(signature_of(session)), std::nullopt);
  EXPECT_THAT(invoke(session, {number(7), list({1})}), ElementsAre(7, 7));
  EXPECT_EQ(model->stages_lowered(), 2U);
  // Only the second stage depends on the value.
  EXPECT_THAT(invoke(session, {number(7), list({2})}), ElementsAre(7, 7, 7, 7));
  EXPECT_EQ(model->stages_lowered(), 3U);
}

TEST(Stages, DoNotEndForAValueThatFollowsFromShapes) {
  Session session(model_of({float32({}), float32({2})}, {shape_of(1), add(2, 2), fill(0, 3)}));
  auto& dry = session.begin_dry_run(signature_of(session));
  ASSERT_EQ(dry.step({.least_stage_work = 0}), Step::kStage);
  EXPECT_EQ(dry.task().stage()->end, 3U);
  EXPECT_THAT(session.infer_outputs(signature_of(session)), Optional(ElementsAre(float32({4}))));
  EXPECT_THAT(invoke(session, {number(7), floats({1}, {0})}), ElementsAre(7, 7));
}

TEST(Stages, AreDroppedLeastRecentlyUsedFirst) {
  const auto model = model_of({float32({}), list({0, 0}).type}, {fill(0, 1)});
  Session session(model);
  const auto is_lowered = [&](size_t size) {
    const size_t before = model->stages_lowered();
    // No three of these shapes lie on a line, so they cannot share a growing stage.
    invoke(session, {number(1), list({static_cast<int64_t>(size), static_cast<int64_t>(size * size)})});
    return model->stages_lowered() > before;
  };
  for (size_t size = 1; size <= Model::kStagesPerStart; ++size) ASSERT_TRUE(is_lowered(size));
  EXPECT_FALSE(is_lowered(1));
  EXPECT_TRUE(is_lowered(Model::kStagesPerStart + 1));
  EXPECT_FALSE(is_lowered(1));
  EXPECT_TRUE(is_lowered(2));
}

TEST(Stages, GoOnAfterAnInterpretedInstruction) {
  const HostStep positives = [](Host& /*host*/, const std::vector<Tensor>& inputs) {
    Reals values = read_reals(inputs[0]);
    std::erase_if(values, [](double value) { return value <= 0; });
    return std::vector{floats({std::ssize(values)}, values)};
  };
  Session session(model_of({float32({3})}, {add(0, 0), interpreted("POSITIVES", 1, positives), add(2, 2)}));
  EXPECT_THAT(invoke(session, {floats({3}, {1, -2, 3})}), ElementsAre(4, 12));
  EXPECT_THAT(invoke(session, {floats({3}, {-1, 2, -3})}), ElementsAre(8));
}

// It plans nothing, and refuses the nodes that have one label.
class DeviceWithout : public Device {
 public:
  explicit DeviceWithout(std::string_view label) : label_(label) {}

  std::string_view excess_of(const Graph& /*graph*/) const override { return ""; }
  DevicePlan plan(const Graph& graph) const override {
    DevicePlan plan;
    for (const Node& node : graph.nodes) {
      if (node.label == label_) plan.obstacles.push_back(node.label);
    }
    return plan;
  }

 private:
  std::string_view label_;
};

// Takes the task through its segments, whose work the reference backend does. Returns their number.
size_t compute_in_segments(StageTask& task, const Device& device) {
  std::vector<DevicePlan> plans;
  const auto placement = std::make_shared<Placement>(place(task.stage()->graph, device, plans));
  task.stage()->placement = placement;
  task.begin_segments();
  for (const auto& [part, executable] : placement->entries) {
    if (!part.is_segment) continue;
    const std::vector<Tensor> results = run(part.graph, task.next_segment().value_or(std::vector<Tensor>()));
    const std::vector<Tensor> room = task.reserve_segment_outputs();
    for (size_t i = 0; i < room.size(); ++i) write_reals(read_reals(results[i]), room[i]);
  }
  EXPECT_FALSE(task.next_segment());
  return plans.size();
}

Line square(Slot x) {
  return {"MATMUL", {x}, [](Scope& s, const auto& in, Slot out) {
            s.set(out, s.builder().matmul(s.get(in[0]), s.get(in[0])));
          }};
}

TEST(Stages, HaveASecondSegmentOnlyIfItsWorkOutweighsItsTransfers) {
  for (const auto& [size, segments] : {std::pair<int64_t, size_t>{4, 1}, {200, 2}}) {
    const Tensor ones = floats({size, size}, Reals(size * size, 1));
    Session session(model_of({ones.type}, {square(0), add(1, 0), square(2), add(3, 1)}));
    auto& run = session.begin(signature_of(session), {ones});
    ASSERT_EQ(run.step({.least_stage_work = 0}), Step::kStage);
    EXPECT_EQ(compute_in_segments(run.task(), DeviceWithout("ADD")), segments);
    ASSERT_EQ(run.step(), Step::kDone);
    EXPECT_THAT(read_reals(session.commit()[0]), testing::Each((size + 1) * (size + 1) * size + size));
  }
}

TEST(Stages, TakeTheResultsOfTheirLastComputation) {
  for (const bool is_redone : {false, true}) {
    Session session(model_of({float32({})}, {add(0, 0)}));
    auto& run = session.begin(signature_of(session), {number(4)});
    ASSERT_EQ(run.step({.least_stage_work = 0}), Step::kStage);
    StageTask& task = run.task();
    compute_in_segments(task, DeviceWithout(""));
    EXPECT_EQ(compare_with_cpu(task).str(), "null");
    write_reals(Reals{-1}, task.outputs()[0]);
    EXPECT_THAT(compare_with_cpu(task).str(), testing::HasSubstr(R"("actual":-1,"expected":8)"));
    if (is_redone) task.compute_on_cpu();
    ASSERT_EQ(run.step(), Step::kDone);
    EXPECT_THAT(read_reals(session.commit()[0]), ElementsAre(is_redone ? 8 : -1));
  }
}

TEST(Errors, BlameWhoeverChoseTheSizesThatDoNotFit) {
  const Line misfit{"MISFIT", {}, [](Scope& s, const auto& /*in*/, Slot out) {
                      s.set(out, s.builder().add(s.builder().indices({1, 2}), s.builder().indices({1, 2, 3})));
                    }};
  const std::vector<Tensor> inputs{floats({2}, {1, 2}), floats({3}, {1, 2, 3})};
  const auto failure_with = [&](std::vector<Line> lines) {
    Session session(model_of({float32({2}), float32({2})}, std::move(lines)));
    return failure_of([&] { invoke(session, inputs); });
  };
  EXPECT_THAT(failure_with({add(0, 0), add(2, 1)}), is_error("invalid-input", {"ADD: ", "[2]", "[3]"}));
  EXPECT_THAT(failure_with({add(0, 0), misfit}), is_error("invalid-model", {"MISFIT: ", "[2]", "[3]"}));
  EXPECT_THAT(failure_with({add(0, 3), add(0, 0)}), is_error("invalid-model", {"ADD: ", "before it has"}));
}

TEST(Stages, StopAFunctionThatCallsItself) {
  const Line recur{"CALL", {0}, [](Scope& s, const auto& in, Slot out) {
                     s.interpret();
                     const Values results = s.call(0, {s.get(in[0])});
                     if (!s.is_suspended()) s.set(out, results[0]);
                   }};
  Session session(model_of({float32({})}, {recur}));
  EXPECT_THAT(failure_of([&] { invoke(session, {number(1)}); }),
              is_error("limit-exceeded", {text(kMaxCallDepth, " deep")}));
}

TEST(Variables, BelongToASessionAndStartOverOnReset) {
  const auto model = model_of({float32({})}, {accumulate(0)});
  Session first(model);
  Session second(model);
  EXPECT_THAT(invoke(first, {number(1)}), ElementsAre(1));
  EXPECT_THAT(invoke(second, {number(10)}), ElementsAre(10));
  EXPECT_THAT(invoke(first, {number(2)}), ElementsAre(3));
  first.reset();
  EXPECT_THAT(invoke(first, {number(5)}), ElementsAre(5));
  EXPECT_THAT(invoke(second, {number(10)}), ElementsAre(20));
  EXPECT_EQ(model->stages_lowered(), 1U);
}

TEST(Variables, KeepTheirValueIfARunIsNotCommitted) {
  Session session(model_of({float32({})}, {accumulate(0)}));
  session.begin(signature_of(session), {number(100)}).step();
  EXPECT_THAT(invoke(session, {number(1)}), ElementsAre(1));
}

TEST(Variables, AreNotAdvancedByACopyOfATask) {
  Session session(model_of({float32({})}, {accumulate(0)}));
  auto& run = session.begin(signature_of(session), {number(3)});
  ASSERT_EQ(run.step({.least_stage_work = 0}), Step::kStage);
  StageTask trial = run.task();
  run.step();
  session.commit();
  for (int round = 0; round < 2; ++round) {
    trial.compute_on_cpu();
    EXPECT_THAT(read_reals(trial.outputs()[0]), ElementsAre(3));
  }
  EXPECT_THAT(invoke(session, {number(1)}), ElementsAre(4));
}

TEST(Variables, KeepTheirValueIfALaterStageFails) {
  // The first stage stores the variable. The second picks one of two copies of it.
  const TensorType one_integer = list({0}).type;
  Session session(
      model_of({float32({}), one_integer, one_integer}, {accumulate(0), add(1, 1), fill(3, 4), gather(5, 2)}));
  EXPECT_THAT(invoke(session, {number(1), list({1}), list({0})}), ElementsAre(1));
  EXPECT_THAT(failure_of([&] { invoke(session, {number(100), list({1}), list({2})}); }),
              is_error("invalid-input", {"GATHER: "}));
  EXPECT_THAT(invoke(session, {number(2), list({1}), list({1})}), ElementsAre(3));
}

}  // namespace
}  // namespace tensorlane
