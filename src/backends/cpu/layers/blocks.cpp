#include "backends/cpu/layers/blocks.h"

#include <algorithm>
#include <cmath>

#include "base/budget.h"
#include "base/float16.h"
#include "graph/block_quantized.h"

namespace tensorlane::cpu {
namespace {

using simd::kPanel;

// With fewer values in a block, its scale would take more room than they do.
constexpr int64_t kLeastBlock = 4;

// A float16 scale times at most 255 steps cannot lose bits as a subnormal number.
simd::Rounding rounding_for(float scale) {
  const bool is_modest = std::fabs(scale) <= 256 && Float16::narrow(scale).widen() == scale;
  return is_modest ? simd::Rounding::kPrecision : simd::Rounding::kFloat16;
}

// A call for each block lets the engine optimize it while the first are packed.
[[gnu::noinline]] void pack_block(const BlockReader& reader, size_t first, size_t stride, size_t count, size_t bits,
                                  int least, uint16_t* lane) {
  for (size_t step = 0, shift = 0; step < count; ++step) {
    *lane |= (reader.values.integer_at(first + step * stride) - least) << shift;
    shift = (shift + bits) % 16;
    if (shift == 0) lane += kPanel;
  }
}

}  // namespace

bool is_stored_by_column(const MatMul& matmul, const BlockQuantized& blocks) {
  return matmul.transpose_b == (blocks.transposed_rows == 0);
}

int64_t block_along(const BlockQuantized& blocks, int64_t depth, int64_t stride) {
  const Shape& shape = blocks.values.type.shape;
  const Ints strides = strides_of(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] > stride || strides[axis] * shape[axis] <= stride) continue;
    const int64_t block = blocks.block[axis];
    // A reshape may have split a column over several axes, or joined several columns in one.
    if (strides[axis] == stride && shape[axis] == depth) return std::min(block, depth);
    if (strides[axis] == stride && shape[axis] % block == 0 && depth % block == 0) return block;
  }
  return blocks.scales.type.count() == 1 ? depth : 1;
}

std::optional<simd::BlockLayout> block_layout_of(const Node& node) {
  const auto* matmul = node.as<MatMul>();
  if (matmul == nullptr || !is_all(node, DType::kFloat32)) return std::nullopt;
  const Value weights = node.inputs[1];
  const BlockQuantized* blocks = as_blocks(weights.constant());
  if (blocks == nullptr) return std::nullopt;
  const DType stored = blocks->values.type.dtype();
  const int64_t depth = node.inputs[0].dim(-1);
  const int64_t columns = node.output().dim(-1);
  const bool has_bytes = size_of(stored) == 1 && blocks->scales.type.dtype() <= DType::kFloat32 &&
                         (!blocks->zero_points || blocks->zero_points.type.dtype() == stored);
  const bool is_matrix = weights.count() == depth * columns && columns > 2 &&
                         (blocks->transposed_rows == 0 || blocks->transposed_rows == weights.dim(-1));
  if (!has_bytes || !is_matrix) return std::nullopt;
  const int64_t block = block_along(*blocks, depth, is_stored_by_column(*matmul, *blocks) ? 1 : columns);
  const size_t bits = stored == DType::kInt4 || stored == DType::kUint4 ? 4 : 8;
  // Bytes with a scale for each column are mostly those of small models, which are faster as floats in the cache.
  if (block < kLeastBlock || (bits == 8 && block == depth)) return std::nullopt;
  return simd::BlockLayout{static_cast<size_t>(depth), static_cast<size_t>(block), bits};
}

Bytes pack_blocks(const Layer& layer) {
  const Node& node = *layer.node;
  const simd::BlockLayout& layout = layer.blocks;
  const BlockReader reader(*as_blocks(node.inputs[1].constant()));
  const size_t columns = layer.out.channels;
  const size_t size = layout.panel_size();
  charge_work(static_cast<double>(node.inputs[1].count()) / 2);
  const Bytes packed = Bytes::zeroed(TensorType{
      DType::kUint8,
      {static_cast<int64_t>(divide_up(columns, kPanel)),
       static_cast<int64_t>(size)}}.byte_size());
  const bool by_column = is_stored_by_column(*node.as<MatMul>(), reader.blocks);
  const size_t stride = by_column ? 1 : columns;
  const auto least = static_cast<int>(range_of(reader.blocks.values.type.dtype()).min);
  size_t offset = simd::kPanelHeaderSize;
  for (size_t step = 0; step < layout.steps; step += layout.block, offset += layout.block_size(layout.block)) {
    for (size_t column = 0; column < columns; ++column) {
      std::byte* panel = packed.data() + column / kPanel * size;
      std::byte* header = panel + offset;
      const size_t first = step * stride + column * (by_column ? layout.steps : 1);
      const size_t block = reader.block_of(first);
      const size_t lane = column % 4 * 2 + column / 4 % 2;
      const auto scale = static_cast<float>(reader.scales[block]);
      reinterpret_cast<float*>(header)[column % kPanel] = scale;
      if (reader.blocks.is_rounded)
        panel[simd::kBiasSize] = std::max(panel[simd::kBiasSize], static_cast<std::byte>(rounding_for(scale)));
      header[kPanel * sizeof(float) + lane] =
          static_cast<std::byte>(static_cast<int>(reader.zero_points[block]) - least);
      pack_block(reader, first, stride, std::min(layout.block, layout.steps - step), layout.bits, least,
                 reinterpret_cast<uint16_t*>(header + simd::kBlockHeaderSize) + lane);
    }
  }
  const Bytes bias = node.bias() ? node.bias().constant().data->bytes() : Bytes();
  for (size_t column = 0; bias && column < columns; ++column)
    reinterpret_cast<float*>(packed.data() + column / kPanel * size)[column % kPanel] = bias.as<float>()[column];
  return packed;
}

}  // namespace tensorlane::cpu
