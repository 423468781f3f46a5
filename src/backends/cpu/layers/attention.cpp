#include "backends/cpu/layers/attention.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/cpu/layers/layer.h"
#include "backends/cpu/simd/elementwise.h"

namespace tensorlane::cpu {
namespace {

constexpr size_t kMostStreamedQueries = 16;

std::byte* bytes(const void* data) { return static_cast<std::byte*>(const_cast<void*>(data)); }

}  // namespace

Heads::Heads(const Node& node, std::span<const Node* const> makers)
    : options(*node.as<Attention>()),
      queries(node.output().dim(-2)),
      depth(node.inputs[0].dim(-1)),
      keys(node.inputs[2].dim(-2)),
      width(node.output().dim(-1)),
      count(node.output().count() / (queries * width)) {
  Shape shape = node.output().shape();
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Value x = node.inputs[i];
    shape.end()[-2] = (i == kMask ? node.output() : x).dim(-2);
    shape.back() = i == kMask ? node.inputs[2].dim(-2) : x.dim(-1);
    const Tolerance others = i == kMask ? Tolerance::kRepeatedColumns : Tolerance::kNone;
    views[i] = view_of(x, shape, i == kKeys || i == kValues ? Tolerance::kTransposedOrHalf : others, makers);
    sizes[i] = size_of(views[i].source.dtype());
  }
  if (std::fabs(options.scale) > 1) late_scale = static_cast<float>(std::exchange(options.scale, 1));
  if (options.keys_are_columns) std::swap(views[kKeys].row, views[kKeys].column);
}

size_t Heads::widened_size(size_t some) const {
  if (sizes[kKeys] == sizeof(float) && sizes[kValues] == sizeof(float)) return 0;
  return checked_product(round_up(some, 8), round_up(std::max(depth, width), 8) * sizeof(float)) + Bytes::kSlack;
}

simd::Lines Heads::lines_of(Operand operand, const Buffers& buffers, const Tile& tile, std::byte* scratch) const {
  const View& view = views[operand];
  const size_t size = sizes[operand];
  const std::byte* data = buffers.inputs[operand] + (view.offset_of(tile.head) + tile.first_key * view.row) * size;
  const size_t features = operand == kKeys ? depth : width;
  const simd::Lines lines = has_feature_lines(operand) ? simd::Lines{data, view.column * size, features, tile.keys}
                                                       : simd::Lines{data, view.row * size, tile.keys, features};
  return size == sizeof(float) ? lines : widen_lines(lines, scratch);
}

simd::Lines Heads::queries_of(const Buffers& buffers, const Tile& tile) const {
  const View& view = views[kQueries];
  return {bytes(buffers.in<float>() + view.offset_of(tile.head) + tile.first_query * view.row),
          view.row * sizeof(float), tile.queries, depth};
}

simd::Lines Heads::mask_of(const Buffers& buffers, const Tile& tile) const {
  const View& view = views[kMask];
  const size_t offset = view.offset_of(tile.head) + tile.first_query * view.row + tile.first_key * view.column;
  return {buffers.inputs[kMask] + offset * sizes[kMask], view.row * sizes[kMask], tile.queries, tile.keys};
}

void Heads::scale(const simd::Lines& lines, std::byte* to) const {
  const auto factor = static_cast<float>(options.scale);
  simd::mapper_for(BinaryOp::kMul)(
      {{to, bytes(lines.data), bytes(&factor)},
       {lines.count, {static_cast<ptrdiff_t>(lines.length * sizeof(float)), static_cast<ptrdiff_t>(lines.stride), 0}},
       {lines.length, {4, 4, 0}},
       {}});
}

void Heads::normalize(const Buffers& buffers, const Tile& tile, float* scores, size_t pitch,
                      simd::RowTotal* totals) const {
  const auto stride = static_cast<ptrdiff_t>(pitch * sizeof(float));
  if (late_scale != 1) {
    simd::mapper_for(BinaryOp::kMul)({{bytes(scores), bytes(scores), bytes(&late_scale)},
                                      {tile.queries, {stride, stride, 0}},
                                      {tile.keys, {4, 4, 0}},
                                      {}});
  }
  if (views[kMask].source) {
    const simd::Lines mask = mask_of(buffers, tile);
    const auto row = static_cast<ptrdiff_t>(mask.stride);
    const auto column = static_cast<ptrdiff_t>(views[kMask].column * sizes[kMask]);
    const auto filler = static_cast<float>(options.masked_score);
    if (sizes[kMask] == 1) {
      simd::select({{bytes(scores), bytes(scores), bytes(&filler), bytes(mask.data)},
                    {tile.queries, {stride, stride, 0, row}},
                    {tile.keys, {4, 4, 0, column}},
                    {}});
    } else {
      simd::mapper_for(BinaryOp::kAdd)({{bytes(scores), bytes(scores), bytes(mask.data)},
                                        {tile.queries, {stride, stride, row}},
                                        {tile.keys, {4, 4, column}},
                                        {}});
    }
  }
  simd::softmax_rows(scores, scores, tile.queries, tile.keys, pitch, options.denormals, totals);
}

size_t end_of(size_t offset, size_t count, size_t size) {
  return checked_product(1, offset + checked_product(count, size));
}

// An encoder has as many keys as queries. It always takes the same kernel, so that padding does not change a result.
Kernel attention_kernel(const Node& node, std::span<const Node* const> makers, Values& inputs, size_t threads) {
  Heads heads(node, makers);
  for (size_t i = 0; i < node.inputs.size(); ++i) inputs.push_back(heads.views[i].source);
  const bool streams = heads.queries <= kMostStreamedQueries && heads.queries < heads.keys;
  return (streams ? streamed_attention : packed_attention)(std::move(heads), threads);
}

}  // namespace tensorlane::cpu
