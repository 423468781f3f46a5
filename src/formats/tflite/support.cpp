#include "formats/tflite/support.h"

#include <map>

#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {
namespace {

std::string_view advice_for(const OperatorCode& code) {
  if (code.builtin != Code::CUSTOM) return "";
  if (code.custom.starts_with("Flex")) {
    return ": it needs TensorFlow itself. Convert the model again after replacing this operation with ones that need "
           "no SELECT_TF_OPS, or convert it to ONNX";
  }
  if (code.custom == "PosenetDecoderOp") {
    return ": it belongs to the Edge TPU's library. Use a model without the decoder, and decode its outputs yourself";
  }
  if (code.custom == "edgetpu-custom-op") {
    return ": it is compiled for an Edge TPU. Use the file that was given to the Edge TPU compiler";
  }
  return ": a custom operator";
}

}  // namespace

std::map<std::string, OperatorUse> count_operators(const File& file, const std::vector<size_t>& subgraphs) {
  std::map<std::string, OperatorUse> uses;
  for (const size_t index : subgraphs) {
    const auto* operators = file.subgraph(index).operators();
    for (size_t i = 0; i < length_of(operators); ++i) {
      const OperatorCode code = file.code_of(*operators->Get(i));
      OperatorUse& use = uses[code.name()];
      use = {code, use.count + 1, find_lowering(code) != nullptr};
    }
  }
  return uses;
}

void require_supported_operators(const File& file, const std::vector<size_t>& subgraphs) {
  std::string list;
  for (const auto& [name, use] : count_operators(file, subgraphs)) {
    if (!use.supported)
      list += text("\n  ", name, use.count > 1 ? text(" (", use.count, " times)") : "", advice_for(use.code));
  }
  if (!list.empty()) unsupported("This model has operators that Tensorlane does not support:", list);
}

}  // namespace tensorlane::tflite
