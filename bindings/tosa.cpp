// The calls of the TOSA exporter's wasm file, as `Exports` in js/entries/tosa/exporter.ts. An instance serves one
// model.
#include <emscripten/emscripten.h>

#include <memory>
#include <string>
#include <utility>

#include "base/budget.h"
#include "export/tosa/export.h"
#include "failures.h"
#include "formats/external_files.h"
#include "formats/format.h"

namespace tensorlane {
namespace {

struct State {
  // What JavaScript fills for the next call: a file, its start, or the shapes of the model's inputs.
  Bytes lent;
  Bytes file;
  ExternalFiles external;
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
  s.importer = format_of(s.file).make_importer(s.file, s.external.data(), Refusal::kWhenLowered);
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

// Each shape is its rank and then its sizes.
std::vector<Shape> read_shapes(std::span<const int32_t> numbers) {
  std::vector<Shape> shapes;
  while (!numbers.empty()) {
    const std::span sizes = numbers.subspan(1, numbers[0]);
    shapes.emplace_back(sizes.begin(), sizes.end());
    numbers = numbers.subspan(1 + sizes.size());
  }
  return shapes;
}

Json export_file(State& s, size_t index) {
  const std::vector<Shape> shapes = read_shapes(s.lent.as<const int32_t>());
  const Signature& signature = s.importer->program().signatures.at(index);
  s.result = tosa::export_signature(*s.importer, signature, shapes, format_of(s.file).declares_types);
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

EMSCRIPTEN_KEEPALIVE const char* recognizes_file() {
  return reply([](State& s) { return Json(find_format(s.lent.view()) != nullptr); });
}

// Gives the names of the model's external files.
EMSCRIPTEN_KEEPALIVE const char* take_model() {
  return reply([](State& s) { return Json(s.external.list(s.file = std::exchange(s.lent, {}))); });
}

EMSCRIPTEN_KEEPALIVE const char* take_external_file() {
  return reply([](State& s) {
    s.external.add(std::exchange(s.lent, {}));
    return Json::object();
  });
}

EMSCRIPTEN_KEEPALIVE const char* open_model() { return reply(open_file); }

EMSCRIPTEN_KEEPALIVE const char* export_model(size_t signature) {
  return reply([signature](State& s) { return export_file(s, signature); });
}
}

}  // namespace tensorlane
