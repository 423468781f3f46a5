#include <array>
#include <utility>

#include "base/error.h"
#include "formats/format.h"
#include "formats/onnx/importer.h"
#include "formats/recipe/importer.h"
#include "formats/tflite/importer.h"

namespace tensorlane {
namespace {

// The first format that recognizes a file gets it. So a format without a magic number, which can only judge whether the
// first bytes are plausible, goes after those that have one.
constexpr std::array kFormats{
    &tflite::kFormat,
    &onnx::kFormat,
};

}  // namespace

const Format* find_format(std::string_view start) {
  for (const Format* format : kFormats) {
    if (format->recognizes(start.substr(0, kHeadSize))) return format;
  }
  return nullptr;
}

const Format& format_of(const Bytes& file) {
  const Format* format = find_format(file.view());
  if (format == nullptr) malformed("The file is not a model");
  return *format;
}

// A recipe is not in the table: no user has one as a file, and the TOSA exporter would link its importer for nothing.
std::unique_ptr<Importer> import_model(Bytes file, const ExternalData& external) {
  if (recipe::is_recipe(file)) return recipe::make_importer(std::move(file));
  const Format& format = format_of(file);
  return format.make_importer(std::move(file), external, Refusal::kAtOnce);
}

}  // namespace tensorlane
