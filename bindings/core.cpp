// The calls that JavaScript makes, as `Core` in js/core/types.ts. They carry numbers, strings and addresses.
#include <emscripten/bind.h>
#include <malloc.h>

#include <bit>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <utility>

#include "backends/cpu/cpu.h"
#include "backends/reference/reference.h"
#include "backends/webnn/placement.h"
#include "base/error.h"
#include "formats/recipe/importer.h"
#include "formats/recipe/method.h"
#include "formats/tflite/importer.h"
#include "graph/work.h"
#include "runtime/comparison.h"
#include "runtime/description.h"

namespace tensorlane {
namespace {

using emscripten::val;

// What JavaScript holds for one model.
struct Handle {
  // Memory that JavaScript is to fill or to read: a file, or a constant of a WebNN plan.
  Bytes lent;
  std::optional<Session> session;
  // The inputs of the next run, or the outputs of a segment, which JavaScript fills.
  std::vector<Tensor> incoming;
  // The tensors that JavaScript reads: a segment's inputs with what else its head gave, or the outputs of a run.
  std::vector<Tensor> outgoing;
  // The outputs of the next stage, once it has been computed.
  std::vector<Tensor> results;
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

  const Partition& parts() {
    if (!stage().parts) fail(ErrorCode::kBackendFailed, "The stage has no plan");
    return *stage().parts;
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

val describe(Tensors tensors) {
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

val reserve_file(Handle& h, size_t size) { return address_of(h.lent = Bytes::uninitialized(size)); }

val open_file(Handle& h) {
  const Bytes file = std::exchange(h.lent, {});
  h.session.emplace(
      std::make_shared<Model>(recipe::is_recipe(file) ? recipe::make_importer(file) : tflite::make_importer(file)));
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

val undo(Handle& h) {
  h.open().undo();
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

val next_stage(Handle& h) { return val(h.open().call().is_done() ? 0 : h.stage().id); }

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

val compile_stage(Handle& h) {
  h.model().compile(h.stage());
  return {};
}

val run_stage(Handle& h) {
  h.results = h.model().compile(h.stage()).run(h.open().call().stage_inputs());
  return {};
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

val plan_constant(Handle& h, size_t index) { return describe(h.lent = h.plan.constants.at(index)->bytes()); }

val segment_inputs(Handle& h) {
  const size_t count = h.parts().segment.inputs.size();
  h.outgoing = h.model().compile(h.stage(), Portion::kHead).run(h.open().call().stage_inputs());
  return describe(Tensors(h.outgoing).first(count));
}

val segment_outputs(Handle& h) {
  h.incoming.clear();
  for (const Value output : h.parts().segment.outputs) h.incoming.push_back(Tensor::uninitialized(output.type()));
  return describe(h.incoming);
}

val run_tail(Handle& h) {
  std::vector<Tensor> inputs = std::exchange(h.incoming, {});
  for (const Tensor& bypassed : Tensors(h.outgoing).subspan(h.parts().segment.inputs.size()))
    inputs.push_back(bypassed);
  h.results = h.model().compile(h.stage(), Portion::kTail).run(inputs);
  return {};
}

val compare_stage(Handle& h) { return val(compare_with_reference(h.model(), h.open().call(), h.results).str()); }

val advance(Handle& h) {
  h.open().call().complete_stage(std::exchange(h.results, {}));
  return val(h.open().call().work());
}

val go_stepwise(Handle& h) {
  h.model().go_stepwise();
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
  h.results.clear();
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
  emscripten::function(
      "checkCall",
      +[](const std::string& call) { return guarded([&] { return val(recipe::check_call(call).str()); }); });
  emscripten::function("supportLimits", +[] { return guarded([] { return val(recipe::support_limits().str()); }); });
  expose<reserve_file>("reserveFile");
  expose<open_file>("openFile");
  expose<survey_file>("surveyFile");
  expose<share_model>("shareModel");
  expose<reset>("reset");
  expose<undo>("undo");
  expose<statistics>("statistics");
  expose<intern_string>("internString");
  expose<read_string>("readString");
  expose<use_cpu>("useCpu");
  expose<add_input>("addInput");
  expose<begin>("begin");
  expose<rehearse>("rehearse");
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
