// Stages and state, on programs that are written out here instead of read from a file.
#include <memory>
#include <optional>
#include <utility>

#include "base/limits.h"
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
            s.set(out, s.builder().constant(step(host, {s.known(in[0])})[0]));
          }};
}

std::shared_ptr<Model> model_of(const std::vector<TensorType>& inputs, std::vector<Line> lines) {
  return std::make_shared<Model>(std::make_unique<Listing>(inputs, std::move(lines)));
}

const Signature& signature_of(const Session& session) { return session.model()->program().signatures[0]; }

Reals invoke(Session& session, const std::vector<Tensor>& inputs) {
  session.begin(signature_of(session), inputs).run();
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
  EXPECT_EQ(session.begin_dry_run(signature_of(session)).stage()->end, 3U);
  EXPECT_THAT(session.infer_outputs(signature_of(session)), Optional(ElementsAre(float32({4}))));
  EXPECT_THAT(invoke(session, {number(7), floats({1}, {0})}), ElementsAre(7, 7));
}

TEST(Stages, AreDroppedLeastRecentlyUsedFirst) {
  const auto model = model_of({float32({}), list({0}).type}, {fill(0, 1)});
  Session session(model);
  const auto is_lowered = [&](size_t size) {
    const size_t before = model->stages_lowered();
    invoke(session, {number(1), list({static_cast<int64_t>(size)})});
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

TEST(Stages, CanBeComputedByTheCaller) {
  Session session(model_of({float32({})}, {add(0, 0)}));
  Call& call = session.begin(signature_of(session), {number(4)});
  EXPECT_THAT(read_reals(call.stage_inputs().at(0)), ElementsAre(4));
  call.complete_stage({number(-1)});
  EXPECT_TRUE(call.is_done());
  EXPECT_THAT(read_reals(session.commit()[0]), ElementsAre(-1));
}

TEST(Stages, NameTheInstructionThatFails) {
  Session session(model_of({float32({2}), float32({2})}, {add(0, 1)}));
  EXPECT_THAT(failure_of([&] { invoke(session, {floats({2}, {1, 2}), floats({3}, {1, 2, 3})}); }),
              is_error("invalid-model", {"ADD: ", "[2]", "[3]"}));
  Session early(model_of({float32({})}, {add(0, 2), add(0, 0)}));
  EXPECT_THAT(failure_of([&] { invoke(early, {number(1)}); }), is_error("invalid-model", {"ADD: ", "before it has"}));
}

TEST(Stages, StopAFunctionThatCallsItself) {
  const HostStep recur = [](Host& host, const std::vector<Tensor>& inputs) { return host.call(0, inputs); };
  Session session(model_of({float32({})}, {interpreted("CALL", 0, recur)}));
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
  session.begin(signature_of(session), {number(100)}).run();
  EXPECT_THAT(invoke(session, {number(1)}), ElementsAre(1));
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
