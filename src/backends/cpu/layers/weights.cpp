#include "backends/cpu/layers/weights.h"

#include "backends/cpu/kernel.h"
#include "base/text.h"
#include "graph/builder.h"

namespace tensorlane::cpu {

WeightFormat weight_format(const Node& node) {
  const Value x = node.inputs[0];
  const Value weights = node.inputs[1];
  const Value bias = node.bias();
  if (!weights.is_constant() || (bias && !bias.is_constant())) return WeightFormat::kNone;
  // Only one matrix of weights can be packed.
  if (node.as<MatMul>() != nullptr && weights.count() != weights.dim(-1) * weights.dim(-2)) return WeightFormat::kNone;
  if (is_all(node, DType::kFloat32)) return WeightFormat::kFloat;
  if (size_of(weights.dtype()) > 1) return WeightFormat::kNone;
  if (const DynamicRange range = dynamic_range_of(node.op); range != DynamicRange::kNone) {
    // The GEMM adds a float bias as it scales each row, which a centered input does not need.
    const bool floats = node.output().dtype() == DType::kFloat32 &&
                        (!bias || (bias.dtype() == DType::kFloat32 && range != DynamicRange::kCentered));
    return floats ? WeightFormat::kDynamic : WeightFormat::kNone;
  }
  if (!is_8_bit(x.element()) || !is_8_bit(node.output().element()) || (bias && bias.dtype() != DType::kInt32))
    return WeightFormat::kNone;
  return WeightFormat::kQuantized;
}

std::string packing_key(const Node& node, const Ints& geometry) {
  std::string key = text(node.op.index(), geometry, node.inputs[1].shape());
  for (const Value value : {node.inputs[0], node.inputs[1], node.output()}) key += value.element().identity();
  for (const Value value : std::span(node.inputs).subspan(1)) key += value.constant().data->identity();
  return key;
}

}  // namespace tensorlane::cpu
