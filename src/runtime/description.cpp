#include "runtime/description.h"

#include <algorithm>

#include "base/error.h"

namespace tensorlane {
namespace {

Json describe(const Port& port, const std::optional<Shape>& shape) {
  Json json = Json::object(
      {{"name", port.name}, {"dtype", name_of(port.type.dtype())}, {"shape", shape ? Json(*shape) : Json()}});
  if (const Quantization* quantization = port.type.element.quantization()) {
    const Reals scales(quantization->scales.begin(), quantization->scales.end());
    json.set(
        "quantization",
        Json::object({{"scales", scales}, {"zeroPoints", quantization->zero_points}, {"axis", quantization->axis}}));
  }
  return json;
}

Json describe(Session& session, const Signature& signature) {
  const bool dynamic = has_dynamic_inputs(signature);
  std::optional<std::vector<TensorType>> inferred;
  try {
    inferred = session.infer_outputs(signature);
  } catch (const Error& error) {
    // A file stores 1 for a size that may vary, and the model need not work at that size.
    if (!dynamic || error.code() == ErrorCode::kUnsupportedOperator) throw;
  }
  session.end();
  Json inputs = Json::array();
  Json outputs = Json::array();
  for (const Port& port : signature.inputs) inputs.push(describe(port, port.pattern));
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    const Port& port = signature.outputs[i];
    outputs.push(describe(port, inferred && !dynamic ? (*inferred)[i].shape : port.pattern));
  }
  return Json::object(
      {{"name", signature.name ? Json(*signature.name) : Json()}, {"inputs", inputs}, {"outputs", outputs}});
}

}  // namespace

bool has_dynamic_inputs(const Signature& signature) {
  return std::ranges::any_of(signature.inputs, [](const Port& port) { return port.pattern != port.type.shape; });
}

Json describe(Session& session) {
  Json signatures = Json::array();
  for (const Signature& signature : session.model()->program().signatures)
    signatures.push(describe(session, signature));
  return Json::object({{"signatures", signatures}});
}

}  // namespace tensorlane
