#include "formats/onnx/importer.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/budget.h"
#include "base/limits.h"
#include "formats/onnx/converter.h"
#include "formats/onnx/support.h"

namespace tensorlane::onnx {
namespace {

void add_port(std::vector<Port>& ports, const char* role, const proto::ValueInfo& info) {
  located(text("The ", role, " ", quote(info.name)), [&] {
    // A layer is often exposed by adding only its name to the outputs. A run fails if it is not float32 after all.
    const bool is_typed = !info.kind.empty();
    if (is_typed && info.kind != "tensor") unsupported("only tensors are supported here, and not this ", info.kind);
    const DType dtype = is_typed ? dtype_of(info.data_type) : DType::kFloat32;
    Port port{std::string(info.name), ports.size(), {dtype, info.shape.value_or(Shape())}, info.shape};
    for (int64_t& size : port.type.shape) size = size < 0 ? 1 : size;
    static_cast<void>(port.type.byte_size());  // Checks the type.
    Json names = Json::array();
    bool has_names = false;
    for (const std::string_view name : info.axis_names) {
      names.push(name.empty() ? Json() : Json(name));
      has_names |= !name.empty();
    }
    if (has_names) port.notes.set("axisNames", names);
    ports.push_back(std::move(port));
  });
}

Signature read_signature(const proto::Graph& graph) {
  if (graph.inputs.size() + graph.outputs.size() > kMaxPorts)
    fail(ErrorCode::kLimitExceeded, "The model is over the limit of ", kMaxPorts, " inputs and outputs");
  Signature signature;
  for (const proto::ValueInfo& input : graph.inputs) add_port(signature.inputs, "input", input);
  for (const proto::ValueInfo& output : graph.outputs) add_port(signature.outputs, "output", output);
  return signature;
}

Json read_metadata(const proto::Model& model) {
  if (model.description.empty() && model.properties.empty()) return {};
  size_t size = model.description.size();
  for (const auto& [key, value] : model.properties) size += key.size() + value.size();
  if (size > kMaxTextBytes)
    fail(ErrorCode::kLimitExceeded, "The metadata is over the limit of ", kMaxTextBytes, " bytes");
  Json properties = Json::object();
  for (const auto& [key, value] : model.properties) properties.set(key, value);
  Json metadata = Json::object({{"properties", properties}});
  if (!model.description.empty()) metadata.set("description", model.description);
  return metadata;
}

class OnnxImporter : public Importer {
 public:
  OnnxImporter(Bytes file, const ExternalData& external, Refusal refusal)
      : file_(std::move(file)), model_(proto::read_model(file_.view())) {
    if (refusal == Refusal::kAtOnce) require_supported_operators(model_);
    program_.signatures = {read_signature(model_.graph)};
    program_.metadata = read_metadata(model_);
    const TensorReader tensors(file_, external, program_.strings);
    Converter(model_, tensors, program_, listings_).convert_model();
  }

  const Program& program() const override { return program_; }

  std::string label(size_t function, size_t instruction) const override {
    const Step& step = listings_[function].steps[instruction];
    if (step.label.empty()) step.label = label_of(*step.node);
    return step.label;
  }

  std::string name_of(size_t function, Slot slot) const override {
    return std::string(listings_[function].names[slot]);
  }

  void lower(size_t function, size_t instruction, Scope& scope) const override {
    const Step& step = listings_[function].steps[instruction];
    if (step.lowering == nullptr) unsupported("Tensorlane does not support it");
    const Operator op(step, scope);
    op.finish(step.lowering->apply(scope.builder(), op));
  }

 private:
  Bytes file_;
  proto::Model model_;
  Program program_;
  // There is one for each function.
  std::vector<Listing> listings_;
};

std::unique_ptr<Importer> make_importer(Bytes file, const ExternalData& external, Refusal refusal) {
  return std::make_unique<OnnxImporter>(std::move(file), external, refusal);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the table of formats gives the signature.
Survey survey(Bytes file) {
  const proto::Model model = proto::read_model(file.view());
  Survey found;
  for (const auto& [name, use] : count_operators(model))
    found.operators.push(Json::object({{"name", name}, {"count", use.count}, {"supported", !use.objection}}));
  try {
    found.program.signatures = {read_signature(model.graph)};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsupportedOperator) throw;
  }
  found.program.metadata = read_metadata(model);
  return found;
}

std::vector<ExternalFile> external_files(const Bytes& file) {
  std::map<std::string_view, size_t> places;
  std::vector<ExternalFile> files;
  const proto::Model model = proto::read_model(file.view());
  for (const std::string_view message : model.external_tensors) {
    proto::Tensor tensor = proto::read_external_tensor(message);
    const auto [place, is_new] = places.try_emplace(tensor.external["location"], files.size());
    if (is_new) files.push_back({std::string(place->first), 0});
    double& size = files[place->second].size;
    size = std::max(size, external_end_of(tensor));
  }
  return files;
}

}  // namespace

const Format kFormat{proto::is_plausible,   make_importer,  survey,
                     /*has_archive=*/false, external_files, /*declares_types=*/false};

}  // namespace tensorlane::onnx
