#include "backends/cpu/layers/packing.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/cpu/layers/blocks.h"
#include "backends/cpu/simd/sparse.h"
#include "graph/builder.h"

namespace tensorlane::cpu {
namespace {

using simd::kPanel;
using simd::WeightType;

// The sparse kernel wins if no more than this share of the weights count.
constexpr double kMostDensity = 0.4;
constexpr size_t kMostSparseSteps = 4096;

// The weights as a matrix. Deferred weights are held only for as long as this lives.
struct Matrix {
  explicit Matrix(const Layer& layer)
      : weights(layer.node->inputs[1].constant().data->bytes()),
        bias(layer.node->bias() ? layer.node->bias().constant().data->bytes() : Bytes()),
        x(layer.node->inputs[0].element()),
        w(layer.node->inputs[1].element()),
        y(layer.node->output().element()),
        depth(layer.depth()),
        channels(layer.out.channels),
        taps(layer.columns() / channels) {
    const size_t rank = layer.node->inputs[1].rank();
    const bool channels_last = output_channel_axis(layer.node->op, rank) == rank - 1;
    column_stride = channels_last ? 1 : depth;
    row_stride = channels_last ? channels : 1;
  }

  // A transposed convolution has a column for each output channel of each tap.
  template <class T>
  const T* column(size_t index) const {
    return weights.as<T>().data() + (index % channels * taps + index / channels) * column_stride;
  }

  // The factor that turns a channel's integer sum into its result. It is rounded twice, as XNNPACK does it: one result
  // that differs by a step changes many in each later layer.
  float factor(size_t channel) const {
    const float product = x.scale() * w.scale(channel);
    return std::isnormal(product) ? product / y.scale()
                                  : static_cast<float>(double{x.scale()} * w.scale(channel) / y.scale());
  }

  // A channel's bias, in the units of its sums.
  float sums_bias(size_t channel) const {
    if (!bias) return 0;
    return x.is_quantized() ? static_cast<float>(bias.as<int32_t>()[channel]) : bias.as<float>()[channel];
  }

  // The same, in the units of its result.
  float real_bias(size_t channel) const { return sums_bias(channel) * (x.is_quantized() ? factor(channel) : 1); }

  // Inverting these bits makes a weight unsigned, and adds as much to it.
  uint8_t flip() const { return w.dtype() < DType::kUint4 ? 0x80 : 0; }

  Bytes weights;
  Bytes bias;
  ElementType x;
  ElementType w;
  ElementType y;
  size_t depth;
  size_t channels;
  size_t taps;
  size_t column_stride;
  size_t row_stride;
};

// Stores a column's weights less `zero`, and gives their sum. This is a separate call for each column, so that the wasm
// engine optimizes it while the first layers are packed.
template <class To, size_t kInStep>
[[gnu::noinline]] uint32_t pack_integers(const Matrix& matrix, size_t column, int32_t zero, std::byte* weights,
                                         size_t lane) {
  const uint8_t* from = matrix.column<uint8_t>(column);
  const uint8_t flip = matrix.flip();
  To* to = reinterpret_cast<To*>(weights) + lane * kInStep;
  uint32_t sum = 0;
  for (size_t k = 0, depth = matrix.depth, stride = matrix.row_stride; k < depth; ++k) {
    const int32_t weight = (from[k * stride] ^ flip) - flip - zero;
    to[k / kInStep * (kInStep * kPanel) + k % kInStep] = static_cast<To>(weight);
    sum += weight;
  }
  return sum;
}

void pack_integer_column(const Layer& layer, const Matrix& matrix, size_t column, std::byte* panel, size_t lane) {
  const size_t channel = column % matrix.channels;
  const auto pack = layer.type == WeightType::kBytes  ? pack_integers<int8_t, 4>
                    : layer.type == WeightType::kInt8 ? pack_integers<int8_t, 2>
                                                      : pack_integers<int16_t, 2>;
  // The rows' offsets make up for the part of the zero point that is left in the weights.
  const uint32_t sum =
      pack(matrix, column, matrix.w.zero_point(channel) + layer.offset_factor, panel + simd::kBiasSize, lane) +
      matrix.depth * layer.offset_factor;
  auto& trailer = reinterpret_cast<simd::Trailer*>(panel + panel_size(layer.type, layer.steps()))[-1];
  trailer.scales[lane] = matrix.factor(channel);
  trailer.sums[lane] = static_cast<int32_t>(-sum);
  const bool has_bias = matrix.bias && !layer.transposed;
  if (layer.is_dynamic()) {
    trailer.biases[lane] = has_bias ? matrix.real_bias(channel) : 0;
  } else {
    reinterpret_cast<uint32_t*>(panel)[lane] =
        (has_bias ? matrix.bias.as<uint32_t>()[channel] : 0) - sum * layer.row_zero_point();
  }
}

[[gnu::noinline]] void pack_floats(const Matrix& matrix, size_t column, float* to, size_t to_stride) {
  const float* from = matrix.column<float>(column);
  for (size_t k = 0, depth = matrix.depth, stride = matrix.row_stride; k < depth; ++k)
    to[k * to_stride] = from[k * stride];
}

// The biases of a transposed convolution follow its panels.
Bytes pack_panels(const Layer& layer, const Matrix& matrix) {
  const size_t size = panel_size(layer.type, layer.steps());
  const size_t columns = layer.columns() / layer.groups;
  const size_t panels = divide_up(columns, kPanel);
  const size_t all = checked_product(layer.groups * panels, size);
  const Bytes packed = Bytes::zeroed(all + (layer.transposed ? matrix.channels * sizeof(float) : 0));
  // Whole panels of floats are copied with SIMD. The lanes of a last one that have no column must stay 0.
  const size_t copied = layer.type == WeightType::kFloat && matrix.taps == 1 ? columns / kPanel * kPanel : 0;
  for (size_t c = 0; c < layer.columns(); ++c) {
    std::byte* panel = packed.data() + (c / columns * panels + c % columns / kPanel) * size;
    const size_t lane = c % columns % kPanel;
    if (!layer.is_float()) {
      pack_integer_column(layer, matrix, c, panel, lane);
      continue;
    }
    auto* floats = reinterpret_cast<float*>(panel);
    if (layer.type == WeightType::kNarrow) {
      pack_floats(matrix, c, floats + kPanel + lane * round_up(matrix.depth, 4), 1);
    } else if (c % columns >= copied) {
      pack_floats(matrix, c, floats + kPanel + lane, kPanel);
    } else if (lane == 0) {
      simd::pack_matrix(reinterpret_cast<const std::byte*>(matrix.column<float>(c)),
                        std::max(matrix.column_stride, matrix.row_stride) * sizeof(float), matrix.row_stride == 1,
                        {nullptr, layer.type, matrix.depth, kPanel}, panel);
    }
    if (!layer.transposed) floats[lane] = matrix.real_bias(c);
  }
  for (size_t c = 0; layer.transposed && c < matrix.channels; ++c)
    reinterpret_cast<float*>(packed.data() + all)[c] = matrix.real_bias(c);
  return packed;
}

// The floats that a depthwise filter's biases and weights take.
size_t filters_size(const Layer& layer) { return checked_product(round_up(layer.out.channels, 4), 1 + layer.depth()); }

bool has_integer_sums(const Layer& layer) { return !layer.is_float() && !layer.is_dynamic(); }

// A depthwise filter is always float32. That of a quantized input holds integers, and is followed by its scales. Each
// product is then exact, so the sums are the same whether or not the processor fuses it with the addition.
Bytes pack_filters(const Layer& layer, const Matrix& matrix) {
  const size_t taps = matrix.depth;
  const size_t size = filters_size(layer);
  const bool is_whole = has_integer_sums(layer);
  Bytes packed = Bytes::zeroed(checked_product(size + (is_whole ? round_up(matrix.channels, 4) : 0), sizeof(float)));
  for (size_t c = 0; c < matrix.channels; ++c) {
    float* to = packed.as<float>().data() + c / 4 * 4 * (1 + taps) + c % 4;
    *to = matrix.sums_bias(c);
    if (layer.is_float()) {
      pack_floats(matrix, c, to + 4, 4);
      continue;
    }
    float factor = matrix.factor(c);
    if (is_whole) packed.as<float>()[size + c] = std::exchange(factor, 1);
    const int32_t zero = matrix.flip() + matrix.w.zero_point(c);
    for (size_t tap = 0; tap < taps; ++tap) {
      const int32_t stored = matrix.column<uint8_t>(c)[tap * matrix.row_stride] ^ matrix.flip();
      to[4 + 4 * tap] = factor * static_cast<float>(stored - zero);
    }
  }
  return packed;
}

// Gives the weights of one panel of a packed float layer, step by step.
std::span<const float> floats_of(const Layer& layer, size_t column) {
  const std::byte* panel = columns_of(panels_of(layer), column, kPanel).data;
  return {reinterpret_cast<const float*>(panel + simd::kBiasSize), kPanel * layer.steps()};
}

}  // namespace

Bytes pack_weights(const Layer& layer) {
  if (layer.has_blocks()) return pack_blocks(layer);
  const Matrix matrix(layer);
  return layer.depthwise ? pack_filters(layer, matrix) : pack_panels(layer, matrix);
}

const float* scales_of_filter(const Layer& layer) {
  return has_integer_sums(layer) ? layer.weights.as<float>().data() + filters_size(layer) : nullptr;
}

bool may_be_sparse(const Layer& layer) {
  const size_t columns = layer.out.channels;
  if (layer.type != WeightType::kFloat || layer.depthwise || layer.transposed || layer.has_blocks() ||
      layer.groups > 1 || columns % 4 != 0 || layer.steps() < 8 || layer.steps() > kMostSparseSteps ||
      2 * layer.batch * layer.out.pixels() < simd::kSparseRows)
    return false;
  // The first panel stands for all of them, so that a dense layer costs next to nothing here.
  const std::span<const float> first = floats_of(layer, 0);
  const auto counted = static_cast<double>(first.size() - std::ranges::count(first, 0.F));
  return counted < 1.5 * kMostDensity * static_cast<double>(std::min(columns, kPanel) * layer.steps());
}

Bytes pack_sparse(const Layer& layer) {
  const size_t columns = layer.out.channels;
  const auto most = static_cast<size_t>(kMostDensity * static_cast<double>(columns * layer.steps())) + columns;
  std::vector<simd::SparseEntry> entries;
  for (size_t column = 0; column < columns && entries.size() <= most; ++column) {
    const float* weights = floats_of(layer, column / kPanel * kPanel).data() + column % kPanel;
    const size_t header = entries.size();
    entries.push_back({0, *(weights - kPanel)});
    for (size_t step = 0; step < layer.steps(); ++step) {
      if (weights[step * kPanel] != 0) entries.push_back({simd::sparse_offset(step), weights[step * kPanel]});
    }
    entries[header].offset = entries.size() - header - 1;
  }
  return Bytes::copy_of(entries.data(), entries.size() <= most ? entries.size() * sizeof(simd::SparseEntry) : 0);
}

bool has_only_whole_weights(const Layer& layer) {
  for (size_t column = 0; column < layer.out.channels; column += kPanel) {
    if (std::ranges::any_of(floats_of(layer, column), [](float weight) { return weight != std::trunc(weight); }))
      return false;
  }
  return true;
}

simd::Panels panels_of(const Layer& layer, size_t group) {
  const size_t columns = layer.columns() / layer.groups;
  return simd::columns_of({layer.weights.data(), layer.type, layer.steps(), 0}, group * round_up(columns, kPanel),
                          columns);
}

}  // namespace tensorlane::cpu
