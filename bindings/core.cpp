// The calls that JavaScript makes, as `Core` in js/core/types.ts. They carry numbers, strings and addresses.
#include <emscripten/bind.h>
#include <malloc.h>

#include <bit>
#include <memory>
#include <new>
#include <optional>
#include <string>

#include "backends/cpu/cpu.h"
#include "backends/reference/reference.h"
#include "backends/webnn/plan.h"
#include "base/error.h"
#include "formats/tflite/importer.h"
#include "runtime/description.h"

namespace tensorlane {
namespace {

using emscripten::val;

// What JavaScript holds for one model.
struct Handle {
  // Memory that JavaScript is to fill or to read: a file, or a constant of a WebNN plan.
  Bytes lent;
  std::optional<Session> session;
  // The inputs of the next run, or the outputs of the current stage, which JavaScript fills.
  std::vector<Tensor> incoming;
  // The tensors that JavaScript reads.
  std::vector<Tensor> outgoing;
  webnn::Plan plan;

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
};

Handle* handle_at(uintptr_t address) { return std::bit_cast<Handle*>(address); }

val address_of(const Bytes& bytes) { return val(reinterpret_cast<uintptr_t>(bytes.data())); }

val describe(const Bytes& bytes) {
  val view = val::object();
  view.set("address", address_of(bytes));
  view.set("size", bytes.size());
  return view;
}

val describe(const std::vector<Tensor>& tensors) {
  val list = val::array();
  for (size_t i = 0; i < tensors.size(); ++i) {
    val shape = val::array();
    for (size_t axis = 0; axis < tensors[i].shape().size(); ++axis)
      shape.set(axis, static_cast<int>(tensors[i].shape()[axis]));
    val view = describe(tensors[i].bytes);
    view.set("shape", shape);
    list.set(i, view);
  }
  return list;
}

class ContextLimits : public webnn::Limits {
 public:
  explicit ContextLimits(val accepts) : accepts_(std::move(accepts)) {}

  bool accepts(std::string_view method, std::string_view operand, std::string_view data_type,
               size_t rank) const override {
    return accepts_(std::string(method), std::string(operand), std::string(data_type), rank).isTrue();
  }

 private:
  val accepts_;
};

val reserve_file(Handle& h, size_t size) { return address_of(h.lent = Bytes::uninitialized(size)); }

val open_file(Handle& h) {
  h.session.emplace(std::make_shared<Model>(tflite::make_importer(std::exchange(h.lent, {}))));
  return val(describe(h.open()).str());
}

val survey_file(Handle& h) {
  const tflite::Survey survey = tflite::survey(h.lent);
  Json json = describe(survey.program);
  json.set("operators", survey.operators);
  return val(json.str());
}

val share_model(Handle& h, uintptr_t owner) {
  h.session.emplace(handle_at(owner)->open().model());
  return {};
}

val reset(Handle& h) {
  h.open().reset();
  return {};
}

val statistics(Handle& h) {
  const BackendCounts counts = h.model().backend().counts();
  return val(Json::object({{"stages", h.model().stages_lowered()},
                           {"packings", counts.packings},
                           {"plainKernels", counts.plain_kernels},
                           {"heap", mallinfo().uordblks}})
                 .str());
}

val intern_string(Handle& h, const std::string& string) { return val(h.open().strings().intern(string)); }

val read_string(Handle& h, uint32_t number) {
  const std::string_view string = h.open().strings().at(number);
  return describe(h.lent = Bytes::copy_of(string.data(), string.size()));
}

val use_cpu(Handle& h, size_t threads) {
  h.model().set_backend(cpu::make_backend(threads));
  return {};
}

val add_input(Handle& h, size_t signature, const val& sizes) {
  Shape shape(sizes["length"].as<size_t>());
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = sizes[axis].as<uint32_t>();
  const Port& port = h.signature(signature).inputs.at(h.incoming.size());
  return address_of(h.incoming.emplace_back(Tensor::uninitialized({port.type.element, shape})).bytes);
}

val begin(Handle& h, size_t signature) {
  h.open().begin(h.signature(signature), std::exchange(h.incoming, {}));
  return {};
}

val rehearse(Handle& h, size_t signature) {
  if (has_dynamic_inputs(h.signature(signature))) return val(false);
  Call& call = h.open().rehearse(h.signature(signature));
  return val(!call.is_done() && call.stage() != nullptr);
}

val whole_stage(Handle& h) { return val(h.open().call().is_single_stage() ? h.stage().id : 0); }

val compile_stage(Handle& h) {
  h.model().compile(h.stage());
  return {};
}

val plan_stage(Handle& h, const val& accepts) {
  h.plan = webnn::make_plan(h.stage().graph, ContextLimits(accepts), reference::evaluate);
  return val(Json::object({{"plan", h.plan.calls}, {"obstacles", h.plan.obstacles}}).str());
}

val plan_constant(Handle& h, size_t index) { return describe(h.lent = h.plan.constants.at(index)->bytes()); }

val stage_inputs(Handle& h) { return describe(h.outgoing = h.open().call().stage_inputs()); }

val stage_outputs(Handle& h) {
  h.incoming.clear();
  for (const Value output : h.stage().graph.outputs) h.incoming.push_back(Tensor::uninitialized(output.type()));
  return describe(h.incoming);
}

val complete_stage(Handle& h) {
  h.open().call().complete_stage(std::exchange(h.incoming, {}));
  return {};
}

val finish(Handle& h) {
  h.open().call().run();
  return describe(h.outgoing = h.open().commit());
}

val end(Handle& h) {
  h.lent = {};
  h.incoming.clear();
  h.outgoing.clear();
  h.plan = {};
  h.open().end();
  return {};
}

val failure(ErrorCode code, const char* message) {
  val result = val::object();
  result.set("failure", std::string(name_of(code)));
  result.set("message", std::string(message));
  return result;
}

// An exception that reached JavaScript would have no message, and would leak the stack that it unwound.
template <class Body>
val guarded(Body body) {
  try {
    return body();
  } catch (const Error& error) {
    return failure(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return failure(ErrorCode::kOutOfMemory, "WebAssembly is out of memory");
  } catch (const std::length_error&) {
    return failure(ErrorCode::kOutOfMemory, "WebAssembly is out of memory");
  } catch (const std::exception& error) {
    return failure(ErrorCode::kBackendFailed, error.what());
  }
}

template <auto kFunction, class... Args>
void expose(const char* name, val (* /*function*/)(Handle&, Args...)) {
  emscripten::function(
      name,
      +[](uintptr_t handle, Args... args) { return guarded([&] { return kFunction(*handle_at(handle), args...); }); });
}

template <auto kFunction>
void expose(const char* name) {
  expose<kFunction>(name, kFunction);
}

}  // namespace

EMSCRIPTEN_BINDINGS(tensorlane) {
  emscripten::function(
      "create", +[] { return guarded([] { return val(reinterpret_cast<uintptr_t>(new Handle())); }); });
  emscripten::function("destroy", +[](uintptr_t handle) { delete handle_at(handle); });
  expose<reserve_file>("reserveFile");
  expose<open_file>("openFile");
  expose<survey_file>("surveyFile");
  expose<share_model>("shareModel");
  expose<reset>("reset");
  expose<statistics>("statistics");
  expose<intern_string>("internString");
  expose<read_string>("readString");
  expose<use_cpu>("useCpu");
  expose<add_input>("addInput");
  expose<begin>("begin");
  expose<rehearse>("rehearse");
  expose<whole_stage>("wholeStage");
  expose<compile_stage>("compileStage");
  expose<plan_stage>("planStage");
  expose<plan_constant>("planConstant");
  expose<stage_inputs>("stageInputs");
  expose<stage_outputs>("stageOutputs");
  expose<complete_stage>("completeStage");
  expose<finish>("finish");
  expose<end>("end");
}

}  // namespace tensorlane
