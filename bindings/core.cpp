// The calls that JavaScript makes, as `Core` in js/wasm/types.ts. They carry numbers, texts and addresses.
#include <emscripten/emscripten.h>
#include <malloc.h>

#include <bit>
#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "backends/cpu/cpu.h"
#include "backends/device.h"
#include "base/budget.h"
#include "base/error.h"
#include "base/growing_bytes.h"
#include "base/profile.h"
#include "base/small_blocks.h"
#include "calls.h"
#include "failures.h"
#include "formats/external_files.h"
#include "formats/format.h"
#include "formats/recipe/importer.h"
#include "formats/recipe/method.h"
#include "runtime/comparison.h"
#include "runtime/description.h"

namespace tensorlane {
namespace {

// What JavaScript holds for one model.
struct Handle {
  // JavaScript writes the file here, chunk by chunk.
  GrowingBytes arriving;
  Bytes file;
  ExternalFiles external;
  // The shapes for the next opening of the file.
  std::vector<InputShape> shapes;
  // Memory that JavaScript is to read: a string, or a constant of a device's plan.
  Bytes lent;
  std::shared_ptr<Model> model;
  std::optional<Session> session;
  // A handle that has this instead of a session holds one stage apart from any run, to build it or to try it.
  std::optional<StageTask> held;
  // The plans of that stage's segments.
  std::vector<DevicePlan> plans;
  // The budget of the run in progress. Each call outside a run has the budget of a load.
  std::optional<Budget> budget;
  // The tensors that JavaScript is to fill or to read: a run's inputs or outputs, or a segment's.
  std::vector<Tensor> tensors;
  // A run's inputs until it begins, and then the outputs that JavaScript may keep.
  std::vector<Cell> cells;
  // Numbers that JavaScript is to fill or to read.
  std::vector<uint32_t> table;

  Session& open() {
    if (!session) fail(ErrorCode::kBackendFailed, "No model is open");
    return *session;
  }
  const Signature& signature(size_t index) { return open().model()->signatures().at(index); }
  StageTask& task() { return held ? *held : open().run().task(); }
};

Handle* handle_at(uintptr_t address) { return std::bit_cast<Handle*>(address); }

uintptr_t address_of(const void* data) { return reinterpret_cast<uintptr_t>(data); }

uintptr_t create() { return address_of(new Handle()); }

void destroy(uintptr_t handle) {
  delete handle_at(handle);
  release_small_blocks();
}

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

uintptr_t lend(Handle& h, std::vector<Tensor> tensors) { return tabulate(h, h.tensors = std::move(tensors)); }

// External data gets all its room at once, even if its source does not say how long it is.
uintptr_t reserve_file(Handle& h, size_t size) {
  const std::optional<size_t> expected = h.external.next_size();
  if (!expected && size > kMaxTensorBytes)
    fail(ErrorCode::kLimitExceeded, "The model is over the limit of 2 GiB for a file");
  return address_of(h.arriving.reserve(std::max(size, expected.value_or(0))));
}

void finish_file(Handle& h, size_t size) { h.file = h.arriving.take(size); }

std::string list_external_files(Handle& h) {
  return blamed(false, [&] { return Json(h.external.list(h.file)).str(); });
}

void finish_external_file(Handle& h, size_t size) { h.external.add(h.arriving.take(size)); }

std::string open_file(Handle& h, bool is_exact) {
  const std::vector<InputShape> shapes = std::exchange(h.shapes, {});
  h.session.reset();
  h.model = blamed(false, [&] { return std::make_shared<Model>(import_model(h.file, h.external.data()), is_exact); });
  for (const InputShape& shape : shapes) h.model->replace_shape(shape);
  return blamed(false, [&] { return describe(h.session.emplace(h.model)).str(); });
}

std::string survey_file(Handle& h) {
  const Survey survey = blamed(false, [&] { return format_of(h.file).survey(h.file); });
  Json json = describe(survey.program);
  json.set("operators", survey.operators);
  return json.str();
}

uintptr_t file_with_archive(Handle& h) {
  const Format* format = find_format(h.file.view());
  return lend(h, format != nullptr && format->has_archive ? h.file : Bytes());
}

void share_model(Handle& h, uintptr_t owner) { h.session.emplace(h.model = handle_at(owner)->model); }

void reset(Handle& h) { h.open().reset(); }

void undo(Handle& h) { h.open().undo(); }

std::string statistics(Handle& h) {
  release_small_blocks();
  const BackendCounts counts = h.model->backend().counts();
  return Json::object({{"stages", h.model->stages_lowered()},
                       {"packings", counts.packings},
                       {"plainKernels", counts.plain_kernels},
                       {"heap", mallinfo().uordblks}})
      .str();
}

// Gives the calls of kernels that were timed since it was last called.
std::string profile_kernels(Handle& /*h*/, bool goes_on) {
  static Profile profile{emscripten_get_now};
  active_profile = goes_on ? &profile : nullptr;
  Json calls = Json::array();
  for (const auto& [label, kind, work, ms] : std::exchange(profile.entries, {}))
    calls.push(Json::object({{"label", label}, {"kind", kind}, {"work", work}, {"ms", ms}}));
  return calls.str();
}

// The text that the next call takes.
Bytes& next_text() {
  static Bytes bytes;
  return bytes;
}

uintptr_t reserve_text(size_t size) { return address_of((next_text() = Bytes::uninitialized(size)).data()); }

Bytes take_text() { return std::exchange(next_text(), {}); }

uint32_t intern_string(Handle& h) {
  const Bytes string = take_text();
  return h.open().strings().intern(string.view());
}

void replace_input_shape(Handle& h) {
  InputShape& shape = h.shapes.emplace_back(std::string(take_text().view()));
  for (const uint32_t size : h.table) shape.pattern.push_back(static_cast<int32_t>(size));
}

bool recognizes_file() { return find_format(take_text().view()) != nullptr; }

std::string check_call() { return recipe::check_call(take_text()).str(); }

std::string support_limits() { return recipe::support_limits().str(); }

uintptr_t read_string(Handle& h, uint32_t number) {
  const std::string_view string = h.open().strings().at(number);
  return lend(h, Bytes::copy_of(string.data(), string.size()));
}

void use_cpu(Handle& h, size_t threads, bool hoists_loads) {
  h.model->set_backend(cpu::make_backend(threads, hoists_loads));
}

void release_file(Handle& h) {
  std::vector<Bytes> files{h.file};
  for (const auto& [name, file] : h.external.data()) files.push_back(file);
  h.external = {};
  if (!h.model->release_file(files)) return;
  h.session.emplace(h.model);
  h.file = {};
}

uintptr_t reserve_shapes(Handle& h, size_t count) {
  h.table.resize(count);
  return address_of(h.table.data());
}

// The outputs that JavaScript keeps in wasm memory, by their addresses. Any model may take them as inputs.
std::map<uintptr_t, SharedRows>& kept_stores() {
  static std::map<uintptr_t, SharedRows> stores;
  return stores;
}

uintptr_t reserve_inputs(Handle& h, size_t signature) {
  auto next = h.table.begin();
  for (const Port& port : h.signature(signature).inputs) {
    const uintptr_t kept = *next++;
    const auto sizes = next + 1;
    next = sizes + static_cast<ptrdiff_t>(*next);
    const TensorType type{port.type.element, Shape(sizes, next)};
    h.tensors.push_back(kept == 0 ? Tensor::uninitialized(type) : Tensor{type, {}});
    h.cells.push_back({.tensor = h.tensors.back(), .rows = kept == 0 ? nullptr : kept_stores().at(kept)});
  }
  return tabulate(h, h.tensors);
}

void begin(Handle& h, size_t signature) {
  h.tensors.clear();
  h.open().begin_with_rows(h.signature(signature), std::exchange(h.cells, {}));
  h.budget = Budget::of_run();
}

bool begin_dry_run(Handle& h, size_t signature) {
  if (has_dynamic_inputs(h.signature(signature))) return false;
  h.open().begin_dry_run(h.signature(signature));
  return true;
}

// The numbers are those of js/wasm/types.ts.
double step(Handle& h, double least_stage_work, bool yields) {
  // This takes some milliseconds.
  constexpr double kWorkBetweenYields = 0x1p21;
  switch (h.open().step({least_stage_work, yields ? kWorkBetweenYields : HUGE_VAL})) {
    case Step::kStage: return static_cast<double>(h.task().stage()->id);
    case Step::kYield: return -2;
    case Step::kBlocked: return -3;
    case Step::kDone: break;
  }
  return 0;
}

double run_work(Handle& h) { return h.open().run().work(); }

bool has_grown(Handle& h) { return h.open().run().has_grown(); }

uintptr_t finish(Handle& h) { return lend(h, h.open().commit()); }

uintptr_t finish_keeping(Handle& h, size_t least_size) {
  h.cells = h.open().commit_as_rows(least_size);
  h.tensors.clear();
  for (const Cell& cell : h.cells) h.tensors.push_back(cell.tensor);
  return tabulate(h, h.tensors);
}

uintptr_t keep_output(Handle& h, size_t index) {
  const SharedRows& rows = h.cells.at(index).rows;
  if (rows) kept_stores()[address_of(rows.get())] = rows;
  return address_of(rows.get());
}

uintptr_t kept_rows(Handle& h, uintptr_t address) {
  const RowStore& store = *kept_stores().at(address);
  const Tensor tensor{{{}, {static_cast<int64_t>(store.axis)}}, store.bytes.slice(0, store.used)};
  return tabulate(h, {&tensor, 1});
}

void free_kept(uintptr_t address) { kept_stores().erase(address); }

void end(Handle& h) {
  h.cells.clear();
  h.lent = {};
  h.tensors.clear();
  h.budget.reset();
  h.open().end();
}

void go_stepwise(Handle& h) { h.model->go_stepwise(); }

std::string stage_info(Handle& h) { return describe_stage(h.task()).str(); }

void hold_stage(Handle& h, uintptr_t owner) {
  h.model = handle_at(owner)->model;
  h.held = handle_at(owner)->task();
  h.budget = Budget::of_run();
}

bool has_uniform_inputs(Handle& h) { return h.task().has_uniform_inputs(); }

void compile_stage(Handle& h) { h.task().compile_for_cpu(); }

void compute_stage(Handle& h) { h.task().compute_on_cpu(); }

std::string plan_stage(Handle& h) {
  const Bytes name = take_text();
  const auto consult = [](std::string_view question) {
    ask(question);
    return std::string(take_text().view());
  };
  const auto device = make_device(name.view(), {ask, consult});
  Stage& stage = *h.task().stage();
  stage.placement = std::make_shared<Placement>(place(stage.graph, *device, h.plans));
  return describe(*stage.placement, h.plans).str();
}

uintptr_t plan_constant(Handle& h, size_t segment, size_t index) {
  return lend(h, h.plans.at(segment).constants.at(index)->bytes());
}

void forget_plans(Handle& h) {
  h.plans.clear();
  h.lent = {};
}

void begin_segments(Handle& h) { h.task().begin_segments(); }

uintptr_t next_segment(Handle& h) { return lend(h, h.task().next_segment().value_or(std::vector<Tensor>())); }

uintptr_t segment_outputs(Handle& h) { return lend(h, h.task().reserve_segment_outputs()); }

std::string compare_stage(Handle& h, bool with_reference) {
  return (with_reference ? compare_with_reference(h.task()) : compare_with_cpu(h.task())).str();
}

struct Call {
  const char* name;
  double (*make)(const Numbers& numbers);
  // Whether its first number is a handle, whose budget it then has.
  bool has_handle;
};

template <class Result, class... Parameters>
constexpr bool takes_handle(Result (* /*function*/)(Parameters...)) {
  return (std::is_same_v<Parameters, Handle&> || ...);
}

template <auto kFunction>
constexpr Call expose(const char* name) {
  return {name, [](const Numbers& numbers) { return call_with(kFunction, numbers); }, takes_handle(kFunction)};
}

constexpr Call kCalls[] = {
    expose<create>("create"),
    expose<destroy>("destroy"),
    expose<reserve_text>("reserveText"),
    expose<recognizes_file>("recognizesFile"),
    expose<check_call>("checkCall"),
    expose<support_limits>("supportLimits"),
    expose<reserve_file>("reserveFile"),
    expose<finish_file>("finishFile"),
    expose<list_external_files>("listExternalFiles"),
    expose<finish_external_file>("finishExternalFile"),
    expose<replace_input_shape>("replaceShape"),
    expose<open_file>("openFile"),
    expose<survey_file>("surveyFile"),
    expose<file_with_archive>("fileWithArchive"),
    expose<share_model>("shareModel"),
    expose<reset>("reset"),
    expose<undo>("undo"),
    expose<statistics>("statistics"),
    expose<profile_kernels>("profile"),
    expose<intern_string>("internString"),
    expose<read_string>("readString"),
    expose<use_cpu>("useCpu"),
    expose<release_file>("releaseFile"),
    expose<reserve_shapes>("reserveShapes"),
    expose<reserve_inputs>("reserveInputs"),
    expose<begin>("begin"),
    expose<begin_dry_run>("beginDryRun"),
    expose<step>("step"),
    expose<run_work>("runWork"),
    expose<has_grown>("hasGrown"),
    expose<stage_info>("describeStage"),
    expose<hold_stage>("holdStage"),
    expose<has_uniform_inputs>("hasUniformInputs"),
    expose<compile_stage>("compileStage"),
    expose<compute_stage>("computeStage"),
    expose<plan_stage>("planStage"),
    expose<plan_constant>("planConstant"),
    expose<forget_plans>("forgetPlans"),
    expose<begin_segments>("beginSegments"),
    expose<next_segment>("nextSegment"),
    expose<segment_outputs>("segmentOutputs"),
    expose<compare_stage>("compareStage"),
    expose<go_stepwise>("goStepwise"),
    expose<finish>("finish"),
    expose<finish_keeping>("finishKeeping"),
    expose<keep_output>("keepOutput"),
    expose<kept_rows>("keptRows"),
    expose<free_kept>("freeKept"),
    expose<end>("end"),
};

double report_failure(ErrorCode code, const char* message) {
  constexpr double kFailed = -1;
  tell(name_of(code));
  tell(message);
  return kFailed;
}

}  // namespace

extern "C" EMSCRIPTEN_KEEPALIVE void list_calls() {
  for (const Call& call : kCalls) tell(call.name);
}

extern "C" EMSCRIPTEN_KEEPALIVE double make_call(size_t index, double a, double b, double c, double d) {
  const Call& call = kCalls[index];
  Handle* const h = call.has_handle ? &argument_from<Handle&>(a) : nullptr;
  Budget load = Budget::of_load();
  const Budget::Use use(h != nullptr && h->budget ? *h->budget : load);
  return catching([&] { return call.make({a, b, c, d}); }, report_failure);
}

}  // namespace tensorlane
