#include "runtime/description.h"

#include <algorithm>

#include "base/budget.h"
#include "base/error.h"
#include "graph/work.h"

namespace tensorlane {
namespace {

Json describe(const Port& port) {
  const Json shape = port.pattern ? Json(*port.pattern) : Json();
  Json json = Json::object(
      {{"name", port.name}, {"dtype", name_of(port.type.dtype())}, {"shape", shape}, {"notes", port.notes}});
  if (const Quantization* quantization = port.type.element.quantization()) {
    // Writing a number takes long.
    charge_work(256 * static_cast<double>(quantization->scales.size()));
    const Reals scales(quantization->scales.begin(), quantization->scales.end());
    json.set(
        "quantization",
        Json::object({{"scales", scales}, {"zeroPoints", quantization->zero_points}, {"axis", quantization->axis}}));
  }
  return json;
}

Json describe(const std::vector<Signature>& signatures, const Program& program) {
  Json list = Json::array();
  for (const Signature& signature : signatures) {
    Json inputs = Json::array();
    Json outputs = Json::array();
    for (const Port& port : signature.inputs) inputs.push(describe(port));
    for (const Port& port : signature.outputs) outputs.push(describe(port));
    list.push(Json::object({{"name", signature.name ? Json(signature.name.value_or("")) : Json()},
                            {"inputs", inputs},
                            {"outputs", outputs}}));
  }
  return Json::object({{"signatures", list}, {"metadata", program.metadata}, {"hasState", program.has_state}});
}

Signature with_true_outputs(Session& session, const Signature& signature) {
  const bool dynamic = has_dynamic_inputs(signature);
  std::optional<std::vector<TensorType>> inferred;
  try {
    inferred = session.infer_outputs(signature);
  } catch (const Error& error) {
    // A file stores 1 for a size that may vary, and the model need not work at that size.
    if (!dynamic || error.code() == ErrorCode::kUnsupportedOperator || error.code() == ErrorCode::kMalformedModel)
      throw;
  }
  session.end();
  Signature refined = signature;
  for (size_t i = 0; inferred && !dynamic && i < inferred->size(); ++i)
    refined.outputs[i].pattern = (*inferred)[i].shape;
  return refined;
}

}  // namespace

bool has_dynamic_inputs(const Signature& signature) { return std::ranges::any_of(signature.inputs, &Port::is_dynamic); }

Json describe(const Program& program) { return describe(program.signatures, program); }

Json describe(Session& session) {
  const Model& model = *session.model();
  std::vector<Signature> signatures;
  for (const Signature& signature : model.signatures()) signatures.push_back(with_true_outputs(session, signature));
  return describe(signatures, model.program());
}

Json describe_stage(const StageTask& task) {
  const Stage& stage = *task.stage();
  Model& model = task.model();
  const auto label = [&](size_t instruction) { return Json(model.importer().label(task.function(), instruction)); };
  model.watch(task.stage());
  return Json::object({{"place", text(task.function(), " ", task.start())},
                       {"label", label(task.start())},
                       {"interpreted", stage.interprets ? label(stage.end) : Json()},
                       {"isEmpty", stage.graph.nodes.empty()},
                       {"work", stage.work},
                       {"dropped", model.take_dropped()}});
}

Json describe(const Placement& placement, const std::vector<DevicePlan>& plans) {
  Json commands = Json::array();
  for (const DevicePlan& plan : plans) commands.push(plan.commands);
  double work = 0;
  for (const Placement::Entry& entry : placement.entries) work += entry.part.is_segment ? work_of(entry.part.graph) : 0;
  return Json::object({{"segments", commands}, {"work", work}, {"obstacles", placement.obstacles}});
}

}  // namespace tensorlane
