// The calls that JavaScript makes, as `Core` in js/wasm/types.ts. They carry numbers, strings and addresses. Those of a
// run carry only numbers, since each use of a `val` is a call back into JavaScript.
#include <emscripten/bind.h>
#include <malloc.h>

#include <bit>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "backends/cpu/cpu.h"
#include "backends/reference/reference.h"
#include "backends/webnn/placement.h"
#include "base/budget.h"
#include "base/error.h"
#include "failures.h"
#include "formats/format.h"
#include "formats/recipe/importer.h"
#include "formats/recipe/method.h"
#include "graph/work.h"
#include "runtime/comparison.h"
#include "runtime/description.h"

namespace tensorlane {
namespace {

using emscripten::val;

// What JavaScript holds for one model.
struct Handle {
  Bytes file;
  // Memory that JavaScript is to read: a string, or a constant of a WebNN plan.
  Bytes lent;
  std::optional<Session> session;
  // Of the run in progress. Each other call has the budget of a load.
  Budget budget = Budget::of_run();
  bool is_running = false;
  // The inputs of the next run, or the outputs of a segment, which JavaScript fills.
  std::vector<Tensor> incoming;
  // The tensors that JavaScript reads: a segment's inputs with what else its head gave, or the outputs of a run.
  std::vector<Tensor> outgoing;
  // The outputs of the next stage, once it has been computed.
  std::vector<Tensor> results;
  webnn::Plan plan;
  // Numbers that JavaScript is to fill or to read.
  std::vector<uint32_t> table;

  Session& open() {
    if (!session) fail(ErrorCode::kBackendFailed, "No model is open");
    return *session;
  }
  Model& model() { return *open().model(); }
  const Signature& signature(size_t index) { return model().program().signatures.at(index); }
  Stage& stage() {
    Stage* stage = open().call().stage();
    if (stage == nullptr) fail(ErrorCode::kBackendFailed, "The stage cannot be lowered without data");
    return *stage;
  }

  const Partition& parts() {
    if (!stage().parts) fail(ErrorCode::kBackendFailed, "The stage has no plan");
    return *stage().parts;
  }
};

Handle* handle_at(uintptr_t address) { return std::bit_cast<Handle*>(address); }

uintptr_t address_of(const void* data) { return reinterpret_cast<uintptr_t>(data); }

// Gives the address of a `Table`: see js/wasm/types.ts.
uintptr_t tabulate(Handle& h, Tensors tensors) {
  h.table.assign(1, 0);
  for (const Tensor& tensor : tensors) {
    for (const size_t number : {size_t{address_of(tensor.bytes.data())}, tensor.bytes.size(), tensor.shape().size()})
      h.table.push_back(number);
    for (const int64_t size : tensor.shape()) h.table.push_back(size);
  }
  h.table[0] = h.table.size();
  return address_of(h.table.data());
}

uintptr_t lend(Handle& h, Bytes bytes) {
  h.lent = std::move(bytes);
  const Tensor tensor{{}, h.lent};
  return tabulate(h, {&tensor, 1});
}

class ContextLimits : public webnn::Limits {
 public:
  ContextLimits(val accepts, bool channels_first) : accepts_(std::move(accepts)) {
    prefers_channels_first = channels_first;
  }

  bool accepts(std::string_view method, std::string_view operand, std::string_view data_type,
               size_t rank) const override {
    return accepts_(std::string(method), std::string(operand), std::string(data_type), rank).isTrue();
  }

 private:
  val accepts_;
};

uintptr_t reserve_file(Handle& h, size_t size) { return lend(h, h.file = Bytes::uninitialized(size)); }

val open_file(Handle& h, bool is_exact) {
  h.session.emplace(std::make_shared<Model>(import_model(h.file), is_exact));
  return val(describe(h.open()).str());
}

val survey_file(Handle& h) {
  const Survey survey = format_of(h.file).survey(h.file);
  Json json = describe(survey.program);
  json.set("operators", survey.operators);
  return val(json.str());
}

uintptr_t file_with_archive(Handle& h) {
  const Format* format = find_format(h.file.view());
  return lend(h, format != nullptr && format->has_archive ? h.file : Bytes());
}

void share_model(Handle& h, uintptr_t owner) { h.session.emplace(handle_at(owner)->open().model()); }

void reset(Handle& h) { h.open().reset(); }

void undo(Handle& h) { h.open().undo(); }

val statistics(Handle& h) {
  const BackendCounts counts = h.model().backend().counts();
  return val(Json::object({{"stages", h.model().stages_lowered()},
                           {"packings", counts.packings},
                           {"plainKernels", counts.plain_kernels},
                           {"heap", mallinfo().uordblks}})
                 .str());
}

// The text that the next call takes. embind would copy a string argument without checking that it had the memory.
Bytes& next_text() {
  static Bytes bytes;
  return bytes;
}

Bytes take_text() { return std::exchange(next_text(), {}); }

uint32_t intern_string(Handle& h) {
  const Bytes string = take_text();
  return h.open().strings().intern(string.view());
}

bool recognizes_file() { return find_format(take_text().view()) != nullptr; }

val check_call() { return val(recipe::check_call(take_text()).str()); }

uintptr_t read_string(Handle& h, uint32_t number) {
  const std::string_view string = h.open().strings().at(number);
  return lend(h, Bytes::copy_of(string.data(), string.size()));
}

void use_cpu(Handle& h, size_t threads) { h.model().set_backend(cpu::make_backend(threads)); }

uintptr_t reserve_shapes(Handle& h, size_t count) {
  h.table.resize(count);
  return address_of(h.table.data());
}

uintptr_t reserve_inputs(Handle& h, size_t signature) {
  auto next = h.table.begin();
  for (const Port& port : h.signature(signature).inputs) {
    const auto sizes = next + 1;
    next = sizes + static_cast<ptrdiff_t>(*next);
    h.incoming.push_back(Tensor::uninitialized({port.type.element, Shape(sizes, next)}));
  }
  return tabulate(h, h.incoming);
}

void begin(Handle& h, size_t signature) {
  h.open().begin(h.signature(signature), std::exchange(h.incoming, {}));
  h.budget = Budget::of_run();
  h.is_running = true;
}

bool begin_dry_run(Handle& h, size_t signature) {
  if (has_dynamic_inputs(h.signature(signature))) return false;
  Call& call = h.open().begin_dry_run(h.signature(signature));
  return !call.is_done() && call.stage() != nullptr;
}

size_t next_stage(Handle& h) { return h.open().call().is_done() ? 0 : h.stage().id; }

val describe_stage(Handle& h) {
  const auto [function, start] = h.open().call().place();
  const Stage& stage = h.stage();
  const bool is_last =
      stage.end + (stage.interprets ? 1 : 0) == h.model().program().functions[function].instructions.size();
  const auto label = [&](size_t instruction) { return Json(h.model().importer().label(function, instruction)); };
  return val(Json::object({{"place", text(function, " ", start)},
                           {"label", label(start)},
                           {"interpreted", stage.interprets ? label(stage.end) : Json()},
                           {"isEmpty", stage.graph.nodes.empty()},
                           {"isAlone", start == 0 && is_last},
                           {"work", stage.work}})
                 .str());
}

void compile_stage(Handle& h) { h.model().compile(h.stage()); }

void run_stage(Handle& h) {
  const std::vector<Tensor> inputs = h.open().call().stage_inputs();
  h.results = h.model().compile(h.stage()).run(inputs);
}

val plan_stage(Handle& h, const val& accepts, bool channels_first) {
  Stage& stage = h.stage();
  webnn::Placement placement = webnn::place(stage.graph, ContextLimits(accepts, channels_first), reference::evaluate);
  const Graph& segment = placement.parts.segment;
  const Json json = Json::object({{"plan", segment.nodes.empty() ? Json() : placement.plan.calls},
                                  {"obstacles", placement.plan.obstacles},
                                  {"work", work_of(segment)}});
  h.plan = std::move(placement.plan);
  if (!stage.parts) stage.parts = std::make_shared<const Partition>(std::move(placement.parts));
  return val(json.str());
}

uintptr_t plan_constant(Handle& h, size_t index) { return lend(h, h.plan.constants.at(index)->bytes()); }

uintptr_t segment_inputs(Handle& h) {
  const size_t count = h.parts().segment.inputs.size();
  h.outgoing = h.model().compile(h.stage(), Portion::kHead).run(h.open().call().stage_inputs());
  return tabulate(h, Tensors(h.outgoing).first(count));
}

uintptr_t segment_outputs(Handle& h) {
  h.incoming.clear();
  for (const Value output : h.parts().segment.outputs) h.incoming.push_back(Tensor::uninitialized(output.type()));
  return tabulate(h, h.incoming);
}

void run_tail(Handle& h) {
  std::vector<Tensor> inputs = std::exchange(h.incoming, {});
  for (const Tensor& bypassed : Tensors(h.outgoing).subspan(h.parts().segment.inputs.size()))
    inputs.push_back(bypassed);
  h.results = h.model().compile(h.stage(), Portion::kTail).run(inputs);
}

val compare_stage(Handle& h) { return val(compare_with_reference(h.model(), h.open().call(), h.results).str()); }

double advance(Handle& h) {
  constexpr double kPaused = -2;
  // Some milliseconds.
  constexpr double kStepsBetweenPauses = 0x1p21;
  Call& call = h.open().call();
  return call.advance(std::exchange(h.results, {}), kStepsBetweenPauses) ? call.work() : kPaused;
}

void go_stepwise(Handle& h) { h.model().go_stepwise(); }

uintptr_t finish(Handle& h) {
  h.open().call().run();
  return tabulate(h, h.outgoing = h.open().commit());
}

void end(Handle& h) {
  h.lent = {};
  h.incoming.clear();
  h.outgoing.clear();
  h.results.clear();
  h.plan = {};
  h.is_running = false;
  h.open().end();
}

// What a call gives if it fails. `lastFailure` then says why.
constexpr int kFailed = -1;

val& last_failure() {
  static val failure = val::object();
  return failure;
}

template <class Result>
Result note_failure(ErrorCode code, const char* message) {
  last_failure().set("code", std::string(name_of(code)));
  last_failure().set("message", std::string(message));
  return static_cast<Result>(kFailed);
}

template <class Body, class Given = std::invoke_result_t<Body>,
          class Result = std::conditional_t<std::is_same_v<Given, val>, val, double>>
Result guarded(Body body, Budget* run = nullptr) {
  Budget load = Budget::of_load();
  const Budget::Use use(run != nullptr ? *run : load);
  const auto attempt = [&]() -> Result {
    if constexpr (std::is_void_v<Given>) {
      body();
      return 0;
    } else {
      return static_cast<Result>(body());
    }
  };
  return catching(attempt, note_failure<Result>);
}

template <auto kFunction, class Result, class... Args>
void expose(const char* name, Result (* /*function*/)(Handle&, Args...)) {
  emscripten::function(
      name, +[](uintptr_t handle, Args... args) {
        Handle& h = *handle_at(handle);
        return guarded([&] { return kFunction(h, args...); }, h.is_running ? &h.budget : nullptr);
      });
}

template <auto kFunction>
void expose(const char* name) {
  expose<kFunction>(name, kFunction);
}

}  // namespace

EMSCRIPTEN_BINDINGS(tensorlane) {
  emscripten::function("create", +[] { return guarded([] { return address_of(new Handle()); }); });
  emscripten::function("destroy", +[](uintptr_t handle) { delete handle_at(handle); });
  emscripten::function(
      "reserveText", +[](size_t size) {
        return guarded([&] { return address_of((next_text() = Bytes::uninitialized(size)).data()); });
      });
  emscripten::function("recognizesFile", +[] { return guarded(recognizes_file); });
  emscripten::function("checkCall", +[] { return guarded(check_call); });
  emscripten::function("supportLimits", +[] { return guarded([] { return val(recipe::support_limits().str()); }); });
  emscripten::function("lastFailure", +[] { return last_failure(); });
  expose<reserve_file>("reserveFile");
  expose<open_file>("openFile");
  expose<survey_file>("surveyFile");
  expose<file_with_archive>("fileWithArchive");
  expose<share_model>("shareModel");
  expose<reset>("reset");
  expose<undo>("undo");
  expose<statistics>("statistics");
  expose<intern_string>("internString");
  expose<read_string>("readString");
  expose<use_cpu>("useCpu");
  expose<reserve_shapes>("reserveShapes");
  expose<reserve_inputs>("reserveInputs");
  expose<begin>("begin");
  expose<begin_dry_run>("rehearse");
  expose<next_stage>("nextStage");
  expose<describe_stage>("describeStage");
  expose<compile_stage>("compileStage");
  expose<run_stage>("runStage");
  expose<plan_stage>("planStage");
  expose<plan_constant>("planConstant");
  expose<segment_inputs>("segmentInputs");
  expose<segment_outputs>("segmentOutputs");
  expose<run_tail>("runTail");
  expose<compare_stage>("compareStage");
  expose<advance>("advance");
  expose<go_stepwise>("goStepwise");
  expose<finish>("finish");
  expose<end>("end");
}

}  // namespace tensorlane
