// Attention for many queries. It goes through them a block at a time, so their scores stay in the cache.
#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/cpu/layers/attention.h"
#include "backends/cpu/layers/tasks.h"

namespace tensorlane::cpu {
namespace {

using simd::kPanel;
using simd::WeightType;

constexpr size_t kBlock = simd::kRowUnit;

// Gives the largest magnitude, or NaN unless all are finite.
float magnitude_of(const std::byte* floats, size_t count) {
  const Bounds range = simd::range_of(reinterpret_cast<const float*>(floats), count);
  return std::max(-range.min, range.max);
}

// A task is a block of one head's queries. A thread keeps the head's keys and values packed for its next task.
class Packer {
 public:
  Packer(Heads heads, size_t threads)
      : heads_(std::move(heads)),
        threads_(threads),
        pitch_(round_up(heads_.keys, kPanel)),
        value_panel_size_(panel_size(WeightType::kFloat, heads_.keys)),
        values_offset_(checked_product(pitch_ / kPanel, panel_size(WeightType::kFloat, heads_.depth))),
        scores_offset_(end_of(values_offset_, divide_up(heads_.width, kPanel), value_panel_size_)),
        scratch_size_(round_up(
            scores_offset_ + std::max(checked_product(std::min(kBlock, heads_.queries), pitch_ * sizeof(float)),
                                      heads_.widened_size(heads_.keys)),
            kCacheLine)) {}

  size_t workspace_size() const { return checked_product(threads_, scratch_size_) + kCacheLine; }

  void run(const Buffers& buffers) const {
    run_tasks<Packed>({heads_.count, heads_.queries}, {1, kBlock}, threads_,
                      [&](Packed& packed, size_t thread, const Job::Sizes& at) {
                        std::byte* scratch = aligned(buffers.workspace) + thread * scratch_size_;
                        Heads::Tile tile{at[0], at[1], std::min(kBlock, heads_.queries - at[1]), 0, heads_.keys};
                        for (const Heads::Operand operand : {Heads::kKeys, Heads::kValues}) {
                          const size_t offset = heads_.views[operand].offset_of(tile.head);
                          if (std::exchange(packed.offsets[operand - Heads::kKeys], offset) == offset) continue;
                          pack(operand, buffers, tile, scratch);
                          packed.bound = -1;
                        }
                        tile.keys = keys_to_see(buffers, tile, packed, scratch);
                        attend(buffers, tile, scratch);
                      });
  }

 private:
  struct Packed {
    std::array<size_t, 2> offsets{SIZE_MAX, SIZE_MAX};
    // The largest magnitude among the keys and the values. It is negative until it is needed.
    float bound = -1;
  };

  // The keys take the scale, since they are fewer than the scores.
  void pack(Heads::Operand operand, const Buffers& buffers, const Heads::Tile& tile, std::byte* scratch) const {
    const simd::Lines lines = heads_.lines_of(operand, buffers, tile, scratch + scores_offset_);
    const bool is_keys = operand == Heads::kKeys;
    simd::pack_matrix(
        lines.data, lines.stride, is_keys != heads_.has_feature_lines(operand),
        {nullptr, WeightType::kFloat, is_keys ? heads_.depth : heads_.keys, is_keys ? heads_.keys : heads_.width},
        scratch + (is_keys ? 0 : values_offset_));
    if (is_keys && heads_.options.scale != 1) heads_.scale({scratch, 0, 1, values_offset_ / sizeof(float)}, scratch);
  }

  // A causal mask hides the last keys from a whole block. They add nothing, unless a score or a value is not finite.
  size_t keys_to_see(const Buffers& buffers, const Heads::Tile& tile, Packed& packed, const std::byte* scratch) const {
    if (heads_.sizes[Heads::kMask] != sizeof(float) || heads_.views[Heads::kMask].column == 0) return tile.keys;
    const size_t visible = visible_length(heads_.mask_of(buffers, tile));
    if (visible + kPanel > tile.keys) return tile.keys;
    if (packed.bound < 0) packed.bound = magnitude_of(scratch, scores_offset_ / sizeof(float));
    const simd::Lines queries = heads_.queries_of(buffers, tile);
    float sum = 0;
    for (size_t i = 0; i < queries.count; ++i) sum += magnitude_of(queries.data + i * queries.stride, queries.length);
    return std::isfinite(sum * packed.bound * heads_.late_scale * static_cast<float>(2 * heads_.depth)) ? visible
                                                                                                        : tile.keys;
  }

  void attend(const Buffers& buffers, const Heads::Tile& tile, std::byte* scratch) const {
    const simd::Lines queries = heads_.queries_of(buffers, tile);
    const simd::Rows shares{scratch + scores_offset_, pitch_ * sizeof(float), tile.queries};
    simd::multiply({queries.data, queries.stride, queries.count},
                   {scratch, WeightType::kFloat, heads_.depth, round_up(tile.keys, kPanel)},
                   {.data = scratch + scores_offset_, .stride = shares.stride});
    auto* scores = reinterpret_cast<float*>(scratch + scores_offset_);
    std::array<simd::RowTotal, kBlock> totals;
    heads_.normalize(buffers, tile, scores, pitch_, totals.data());
    for (size_t i = 0; heads_.options.zeroes_nans && i < tile.queries; ++i) {
      if (!totals[i].has_shares()) std::fill_n(scores + i * pitch_, tile.keys, 0);
    }
    const size_t stride = heads_.width * sizeof(float);
    const simd::Target target{.data = buffers.outputs[0] + (tile.head * heads_.queries + tile.first_query) * stride,
                              .stride = stride};
    // Panels that are cut short are not contiguous.
    const size_t step = tile.keys == heads_.keys ? heads_.width : kPanel;
    for (size_t column = 0; column < heads_.width; column += step) {
      simd::multiply(shares,
                     {scratch + values_offset_ + column / kPanel * value_panel_size_, WeightType::kFloat, tile.keys,
                      std::min(step, heads_.width - column)},
                     target.at(0, column));
    }
  }

  Heads heads_;
  size_t threads_;
  // The floats in a row of scores.
  size_t pitch_;
  size_t value_panel_size_;
  size_t values_offset_;
  size_t scores_offset_;
  size_t scratch_size_;
};

}  // namespace

Kernel packed_attention(Heads heads, size_t threads) {
  const auto packer = std::make_shared<const Packer>(std::move(heads), threads);
  return {.run = [packer](const Buffers& buffers) { packer->run(buffers); },
          .workspace_size = packer->workspace_size(),
          .kind = "attention"};
}

}  // namespace tensorlane::cpu
