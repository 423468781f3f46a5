#include "formats/onnx/lowering.h"

#include <map>

namespace tensorlane::onnx {
namespace {

using Table = std::map<std::string_view, const Lowering*>;

// The standard's operators, and then com.microsoft's.
std::array<Table, 2> make_tables() {
  std::array<Table, 2> tables;
  for (const auto family : {
           activation_operators,
           arithmetic_operators,
           attention_operators,
           cast_operators,
           contrib_attention_operators,
           contrib_fused_operators,
           contrib_quantized_operators,
           control_flow_operators,
           convolution_operators,
           detection_operators,
           filling_operators,
           indexing_operators,
           loss_operators,
           matrix_operators,
           normalization_operators,
           pooling_operators,
           quantization_operators,
           random_operators,
           ranking_operators,
           recurrent_operators,
           reduction_operators,
           resize_operators,
           sampling_operators,
           sequence_operators,
           shape_operators,
           signal_operators,
           slicing_operators,
       }) {
    for (const Lowering& lowering : family())
      tables[lowering.has(Lowering::kContrib) ? 1 : 0][lowering.name] = &lowering;
  }
  return tables;
}

}  // namespace

const Lowering* find_lowering(std::string_view domain, std::string_view type) {
  static const std::array tables = make_tables();
  if (!domain.empty() && domain != kMicrosoft) return nullptr;
  const Table& table = tables[domain.empty() ? 0 : 1];
  const auto found = table.find(type);
  return found == table.end() ? nullptr : found->second;
}

}  // namespace tensorlane::onnx
