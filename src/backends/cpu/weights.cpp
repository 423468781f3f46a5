#include "backends/cpu/weights.h"

#include <algorithm>
#include <bit>

#include "backends/cpu/kernel.h"
#include "base/text.h"
#include "graph/builder.h"

namespace tensorlane::cpu {

bool are_symmetric_bytes(Value weights) {
  return (weights.dtype() == DType::kInt8 || weights.dtype() == DType::kInt4) &&
         std::ranges::all_of(weights.element().quantization()->zero_points, [](int32_t z) { return z == 0; });
}

WeightFormat operand_format(const Node& node) {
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
  return are_symmetric_bytes(weights) ? WeightFormat::kInt8 : WeightFormat::kUint8;
}

WeightFormat weight_format(const Node& node) {
  const WeightFormat format = operand_format(node);
  const Value weights = node.inputs[1];
  const auto are_both = [&](DType dtype) { return node.inputs[0].dtype() == dtype && node.output().dtype() == dtype; };
  const bool is_taken =
      format == WeightFormat::kDynamic ? node.as<MatMul>() != nullptr && are_symmetric_bytes(weights)
      : format == WeightFormat::kInt8  ? are_both(DType::kInt8)
      : format == WeightFormat::kUint8
          ? are_both(DType::kUint8) && weights.dtype() == DType::kUint8 && !weights.element().is_per_channel()
          : true;
  return is_taken ? format : WeightFormat::kNone;
}

std::string packing_key(const Node& node, const Ints& geometry) {
  std::string key = text(node.op.index(), geometry, node.inputs[1].shape(), std::bit_cast<int64_t>(node.bounds));
  for (const Value value : {node.inputs[0], node.inputs[1], node.output()}) key += value.element().identity();
  for (const Value value : std::span(node.inputs).subspan(1)) key += value.constant().data->identity();
  return key;
}

XnnWeights::XnnWeights(const Node& node)
    : filter_bytes(node.inputs[1].constant().data->bytes()),
      bias_bytes(node.bias() ? node.bias().constant().data->bytes() : Bytes()),
      x(node.inputs[0].element()),
      w(node.inputs[1].element()),
      y(node.output().element()),
      range(stored_range(y, node.bounds)) {
  for (int64_t channel = 0; channel < node.output().dim(-1); ++channel) scales.push_back(w.scale(channel));
}

}  // namespace tensorlane::cpu
