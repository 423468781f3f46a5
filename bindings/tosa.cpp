// The calls of the TOSA exporter's wasm file, as `Exports` in js/entries/tosa/exporter.ts. An instance serves one
// model.
#include <emscripten/emscripten.h>

#include <memory>
#include <string>
#include <utility>

#include "base/budget.h"
#include "base/json_value.h"
#include "export/tosa/export.h"
#include "failures.h"
#include "formats/tflite/importer.h"

namespace tensorlane {
namespace {

struct State {
  // What JavaScript fills for the next call: the model, or a request.
  Bytes lent;
  std::unique_ptr<Importer> importer;
  tosa::Export result;
  std::string reply;
};

State& state() {
  static State instance;
  return instance;
}

Json failure(ErrorCode code, const char* message) {
  return Json::object({{"failure", Json::object({{"code", name_of(code)}, {"message", message}})}});
}

// Gives the address of the JSON that `body` makes, or of that which says why it failed.
template <class Body>
const char* reply(Body body) {
  Budget budget = Budget::of_load();
  const Budget::Use use(budget);
  const Json json = catching([&] { return body(state()); }, failure);
  return (state().reply = json.str()).c_str();
}

size_t address_of(const void* data) { return reinterpret_cast<uintptr_t>(data); }

Json open_file(State& s) {
  s.importer = tflite::make_importer(std::exchange(s.lent, {}), tflite::Refusal::kWhenLowered);
  Json signatures = Json::array();
  for (const Signature& signature : s.importer->program().signatures) {
    Json inputs = Json::array();
    for (const Port& port : signature.inputs) {
      inputs.push(Json::object({{"name", port.name},
                                {"stored", port.type.shape},
                                {"pattern", port.pattern ? Json(*port.pattern) : Json()}}));
    }
    signatures.push(
        Json::object({{"name", signature.name ? Json(signature.name.value_or("")) : Json()}, {"inputs", inputs}}));
  }
  return Json::object({{"signatures", signatures}});
}

Json export_file(State& s) {
  const JsonValue request = JsonValue::parse(s.lent.view());
  std::vector<Shape> shapes;
  for (const JsonValue& shape : request.at("shapes").items()) shapes.push_back(shape.integers());
  const Signature& signature = s.importer->program().signatures.at(request.at("signature").integer());
  s.result = tosa::export_signature(*s.importer, signature, shapes);
  return Json::object({{"obstacles", s.result.obstacles.json()},
                       {"address", address_of(s.result.file.data())},
                       {"size", s.result.file.size()}});
}

}  // namespace

extern "C" {

EMSCRIPTEN_KEEPALIVE const char* reserve(size_t size) {
  return reply([size](State& s) {
    return Json::object({{"address", address_of((s.lent = Bytes::uninitialized(size)).data())}});
  });
}

EMSCRIPTEN_KEEPALIVE const char* open_model() { return reply(open_file); }

EMSCRIPTEN_KEEPALIVE const char* export_model() { return reply(export_file); }
}

}  // namespace tensorlane
