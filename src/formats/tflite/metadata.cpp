#include "formats/tflite/metadata.h"

#include <algorithm>
#include <initializer_list>

#include "tflite_metadata_generated.h"

namespace tensorlane::tflite {
namespace {

[[noreturn]] void damaged() { malformed("This TFLite file's metadata is damaged"); }

void set_string(Json& json, std::string_view key, const flatbuffers::String* string) {
  if (string != nullptr) json.set(key, string_of(string));
}

Reals reals_of(const flatbuffers::Vector<float>* vector) {
  // Each number is also written as text, so it costs more than a copy.
  charge_for_copy(16 * length_of(vector));
  return vector == nullptr ? Reals() : Reals(vector->begin(), vector->end());
}

// Gives the name of the first file that has one of the types. Any later ones are translations.
const flatbuffers::String* file_name(const meta::TensorMetadata& tensor,
                                     std::initializer_list<meta::AssociatedFileType> types) {
  charge_for_copy(length_of(tensor.associated_files()));
  for (size_t i = 0; i < length_of(tensor.associated_files()); ++i) {
    const meta::AssociatedFile& file = *tensor.associated_files()->Get(i);
    if (std::ranges::find(types, file.type()) != types.end()) return file.name();
  }
  return nullptr;
}

void describe_content(const meta::Content& content, Json& json) {
  if (const auto* audio = content.properties_as_AudioProperties()) {
    if (audio->sample_rate() != 0) json.set("sampleRate", audio->sample_rate());
    if (audio->channels() != 0) json.set("channels", audio->channels());
  }
  if (const auto* box = content.properties_as_BoundingBoxProperties()) {
    Json numbers = Json::array({static_cast<int>(box->type()), static_cast<int>(box->coordinate_type())});
    // A fifth index is enough to show that there are too many.
    for (size_t i = 0; i < std::min<size_t>(length_of(box->index()), 5); ++i) numbers.push(box->index()->Get(i));
    json.set("box", numbers);
  }
}

Json describe_tensor(const meta::TensorMetadata& tensor) {
  using enum meta::AssociatedFileType;
  charge_for_copy(length_of(tensor.process_units()));
  Json json = Json::object();
  set_string(json, "metadataName", tensor.name());
  set_string(json, "labelFile", file_name(tensor, {TENSOR_AXIS_LABELS, TENSOR_VALUE_LABELS}));
  set_string(json, "calibrationFile", file_name(tensor, {TENSOR_AXIS_SCORE_CALIBRATION}));
  if (tensor.content() != nullptr) describe_content(*tensor.content(), json);
  for (size_t i = 0; i < length_of(tensor.process_units()); ++i) {
    const meta::ProcessUnit& unit = *tensor.process_units()->Get(i);
    if (const auto* options = unit.options_as_NormalizationOptions()) {
      json.set("normalization", Json::object({{"mean", reals_of(options->mean())}, {"std", reals_of(options->std())}}));
    }
    if (const auto* options = unit.options_as_ScoreCalibrationOptions()) {
      json.set("calibration",
               Json::array({static_cast<int>(options->score_transformation()), options->default_score()}));
    }
    if (const auto* options = unit.options_as_ScoreThresholdingOptions())
      json.set("minScore", options->global_score_threshold());
  }
  return json;
}

void annotate(std::vector<Port>& ports, const flatbuffers::Vector<flatbuffers::Offset<meta::TensorMetadata>>* tensors) {
  for (Port& port : ports) {
    if (port.position < length_of(tensors)) port.notes = describe_tensor(*tensors->Get(port.position));
  }
}

// Gives each entry's start and end in the file. `copy` holds the subgraph, and is a copy of the file from `start`.
Json locate_custom(const meta::SubGraphMetadata& subgraph, const Bytes& copy, size_t start) {
  Json json = Json::object();
  size_t total = 0;
  for (const meta::CustomMetadata* custom : *subgraph.custom_metadata()) {
    if (custom->data() == nullptr) continue;
    // Entries that share their data could add up to any size.
    total += custom->data()->size();
    if (total > copy.size()) damaged();
    const size_t first = start + (custom->data()->data() - copy.as<uint8_t>().data());
    json.set(string_of(custom->name()), Json::array({first, first + custom->data()->size()}));
  }
  return json;
}

Bytes find_metadata(const File& file) {
  const auto* entries = file.model().metadata();
  for (size_t i = 0; i < length_of(entries); ++i) {
    if (string_of(entries->Get(i)->name()) == "TFLITE_METADATA") return file.buffer(entries->Get(i)->buffer());
  }
  return {};
}

}  // namespace

Json read_metadata(const File& file, std::vector<Signature>& signatures) {
  const Bytes stored = find_metadata(file);
  if (stored.size() < 8 || !meta::ModelMetadataBufferHasIdentifier(stored.data())) return {};
  const Bytes aligned = Bytes::copy_of(stored.data(), stored.size());
  flatbuffers::Verifier verifier(aligned.as<uint8_t>().data(), aligned.size());
  if (!meta::VerifyModelMetadataBuffer(verifier)) damaged();
  const meta::ModelMetadata& model = *meta::GetModelMetadata(aligned.data());

  for (Signature& signature : signatures) {
    if (signature.function >= length_of(model.subgraph_metadata())) continue;
    const meta::SubGraphMetadata& subgraph = *model.subgraph_metadata()->Get(signature.function);
    annotate(signature.inputs, subgraph.input_tensor_metadata());
    annotate(signature.outputs, subgraph.output_tensor_metadata());
  }
  Json json = Json::object();
  set_string(json, "name", model.name());
  set_string(json, "description", model.description());
  set_string(json, "version", model.version());
  set_string(json, "author", model.author());
  set_string(json, "license", model.license());
  if (length_of(model.subgraph_metadata()) > 0) {
    const meta::SubGraphMetadata& first = *model.subgraph_metadata()->Get(0);
    if (first.custom_metadata() != nullptr) json.set("custom", locate_custom(first, aligned, file.offset_of(stored)));
  }
  return json;
}

}  // namespace tensorlane::tflite
