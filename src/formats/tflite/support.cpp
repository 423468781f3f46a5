#include "formats/tflite/support.h"

#include <map>

#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {
namespace {

std::string_view advice_for(const OperatorCode& code) {
  if (code.builtin != Code::CUSTOM) return "";
  if (code.custom.starts_with("Flex")) {
    return ": it needs TensorFlow itself. Convert the model again without SELECT_TF_OPS";
  }
  if (code.custom == "edgetpu-custom-op") {
    return ": it is compiled for an Edge TPU. Use the file that was given to the Edge TPU compiler";
  }
  return ": a custom operator";
}

}  // namespace

void require_supported_operators(const File& file, const std::vector<size_t>& subgraphs) {
  struct Missing {
    int uses = 0;
    std::string_view advice;
  };
  std::map<std::string, Missing> missing;
  for (const size_t index : subgraphs) {
    const auto* operators = file.subgraph(index).operators();
    for (size_t i = 0; i < length_of(operators); ++i) {
      const OperatorCode code = file.code_of(*operators->Get(i));
      if (find_lowering(code) != nullptr) continue;
      Missing& entry = missing[code.name()];
      entry = {entry.uses + 1, advice_for(code)};
    }
  }
  if (missing.empty()) return;
  std::string list;
  for (const auto& [name, entry] : missing) {
    list += text("\n  ", name, entry.uses > 1 ? text(" (", entry.uses, " times)") : "", entry.advice);
  }
  unsupported("This model has operators that Tensorlane does not support:", list);
}

}  // namespace tensorlane::tflite
