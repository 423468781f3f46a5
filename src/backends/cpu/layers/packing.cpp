#include "backends/cpu/layers/packing.h"

#include <algorithm>

#include "backends/cpu/layers/blocks.h"
#include "graph/builder.h"

namespace tensorlane::cpu {
namespace {

using simd::kPanel;
using simd::WeightType;

// Weights with a zero point need nine bits once it is subtracted.
WeightType type_of(const Layer& layer) {
  if (layer.is_float()) return layer.out.channels <= 2 ? WeightType::kNarrow : WeightType::kFloat;
  return layer.has_zero_points ? WeightType::kInt16 : WeightType::kInt8;
}

size_t steps_of(const Layer& layer) { return layer.is_float() ? layer.depth() : divide_up(layer.depth(), 2); }

// The weights as a matrix with a column for each output channel.
struct Matrix : XnnWeights {
  explicit Matrix(const Layer& layer) : XnnWeights(*layer.node), depth(layer.depth()) {
    const size_t rank = layer.node->inputs[1].rank();
    const bool channels_last = output_channel_axis(layer.node->op, rank) == rank - 1;
    column_stride = channels_last ? 1 : depth;
    row_stride = channels_last ? layer.out.channels : 1;
  }

  // The factor that turns a column's integer sum into its result.
  double factor(size_t column) const { return double{x.scale()} * scales[column] / y.scale(); }

  bool is_signed() const { return w.dtype() < DType::kUint4; }

  size_t depth;
  size_t column_stride;
  size_t row_stride;
};

// This is a separate call for each column, so that the wasm engine optimizes it while the first layers are packed.
template <class From, class To>
[[gnu::noinline]] void pack_column(const Matrix& matrix, size_t column, std::byte* weights, size_t lane) {
  constexpr size_t kPair = sizeof(From) == 1 ? 2 : 1;
  const From* from = matrix.filter<From>() + column * matrix.column_stride;
  const auto zero = static_cast<To>(matrix.w.zero_point(column));
  To* to = reinterpret_cast<To*>(weights) + lane * kPair;
  const size_t stride = matrix.row_stride;
  for (size_t k = 0, depth = matrix.depth; k < depth; ++k)
    to[k / kPair * (kPair * kPanel) + k % kPair] = static_cast<To>(from[k * stride] - zero);
}

Bytes pack_panels(const Layer& layer, const Matrix& matrix) {
  const WeightType type = type_of(layer);
  const size_t size = panel_size(type, steps_of(layer));
  const size_t columns = layer.out.channels / layer.groups;
  const size_t panels = divide_up(columns, kPanel);
  Bytes packed = Bytes::zeroed(
      TensorType{DType::kUint8, {static_cast<int64_t>(layer.groups * panels), static_cast<int64_t>(size)}}.byte_size());
  for (size_t c = 0; c < layer.out.channels; ++c) {
    std::byte* panel = packed.data() + (c / columns * panels + c % columns / kPanel) * size;
    const size_t lane = c % columns % kPanel;
    std::byte* weights = panel + 4 * kPanel;
    auto* trailer = reinterpret_cast<float*>(panel + size) - 2 * kPanel;
    if (type == WeightType::kFloat) pack_column<float, float>(matrix, c, weights, lane);
    if (type == WeightType::kInt8) pack_column<int8_t, int8_t>(matrix, c, weights, lane);
    if (type == WeightType::kInt16)
      (matrix.is_signed() ? pack_column<int8_t, int16_t> : pack_column<uint8_t, int16_t>)(matrix, c, weights, lane);
    for (size_t k = 0; type == WeightType::kNarrow && k < matrix.depth; ++k)
      reinterpret_cast<float*>(weights)[c * round_up(matrix.depth, 4) + k] =
          matrix.filter<float>()[c * matrix.column_stride + k * matrix.row_stride];
    if (!layer.is_float()) trailer[lane] = static_cast<float>(matrix.factor(c));
    if (!matrix.bias_bytes) continue;
    std::byte* bias = layer.format == WeightFormat::kDynamic ? reinterpret_cast<std::byte*>(trailer + kPanel) : panel;
    std::copy_n(matrix.bias_bytes.data() + 4 * c, 4, bias + 4 * lane);
  }
  return packed;
}

// A quantized depthwise filter becomes a float one that maps quantized inputs to quantized outputs.
Bytes pack_filters(const Layer& layer, const Matrix& matrix) {
  const size_t taps = matrix.depth;
  Bytes packed = Bytes::zeroed(round_up(layer.out.channels, 4) * (1 + taps) * sizeof(float));
  for (size_t c = 0; c < layer.out.channels; ++c) {
    float* to = packed.as<float>().data() + c / 4 * 4 * (1 + taps) + c % 4;
    const double factor = matrix.factor(c);
    if (matrix.bias_bytes)
      *to = layer.is_float() ? matrix.bias<float>()[c] : static_cast<float>(factor * matrix.bias<int32_t>()[c]);
    for (size_t tap = 0; tap < taps; ++tap) {
      const size_t i = c * matrix.column_stride + tap * matrix.row_stride;
      to += 4;
      if (layer.is_float()) {
        *to = matrix.filter<float>()[i];
      } else {
        const int32_t stored = matrix.is_signed() ? int32_t{matrix.filter<int8_t>()[i]} : matrix.filter<uint8_t>()[i];
        *to = static_cast<float>(factor * (stored - matrix.w.zero_point(c)));
      }
    }
  }
  return packed;
}

}  // namespace

Bytes pack_weights(const Layer& layer) {
  if (layer.has_blocks()) return pack_blocks(layer);
  const Matrix matrix(layer);
  return layer.depthwise ? pack_filters(layer, matrix) : pack_panels(layer, matrix);
}

simd::Panels panels_of(const Layer& layer, size_t group) {
  const size_t columns = layer.out.channels / layer.groups;
  return simd::columns_of({layer.weights.data(), type_of(layer), steps_of(layer), 0}, group * round_up(columns, kPanel),
                          columns);
}

}  // namespace tensorlane::cpu
