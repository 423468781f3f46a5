#include "runtime/description.h"

#include <algorithm>

#include "base/budget.h"
#include "base/error.h"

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
  return Json::object({{"signatures", list},
                       {"metadata", program.metadata},
                       {"hasState", program.has_state},
                       {"hasCalls", program.functions.size() > 1}});
}

Signature with_true_outputs(Session& session, const Signature& signature) {
  const bool dynamic = has_dynamic_inputs(signature);
  std::optional<std::vector<TensorType>> inferred;
  try {
    inferred = session.infer_outputs(signature);
  } catch (const Error& error) {
    // A file stores 1 for a size that may vary, and the model need not work at that size.
    if (!dynamic || error.code() == ErrorCode::kUnsupportedOperator) throw;
  }
  session.end();
  Signature refined = signature;
  for (size_t i = 0; inferred && !dynamic && i < inferred->size(); ++i)
    refined.outputs[i].pattern = (*inferred)[i].shape;
  return refined;
}

}  // namespace

bool has_dynamic_inputs(const Signature& signature) {
  return std::ranges::any_of(signature.inputs, [](const Port& port) { return port.pattern != port.type.shape; });
}

Json describe(const Program& program) { return describe(program.signatures, program); }

Json describe(Session& session) {
  const Program& program = session.model()->program();
  std::vector<Signature> signatures;
  for (const Signature& signature : program.signatures) signatures.push_back(with_true_outputs(session, signature));
  return describe(signatures, program);
}

}  // namespace tensorlane
