// Attention as one kernel, which never stores the scores whole.
#pragma once

#include <array>

#include "backends/cpu/kernel.h"
#include "backends/cpu/simd/lines.h"
#include "backends/cpu/simd/rows.h"
#include "backends/cpu/views.h"

namespace tensorlane::cpu {

// The kernel reads its operands through views, whose sources it adds to `inputs`. `makers` is as for `view_of`.
Kernel attention_kernel(const Node& node, std::span<const Node* const> makers, Values& inputs, size_t threads);

// What the two kinds of kernel share. A head is one matrix of the result.
struct Heads {
  enum Operand : uint8_t { kQueries, kKeys, kValues, kMask };

  // A part of a head's scores.
  struct Tile {
    size_t head;
    size_t first_query;
    size_t queries;
    size_t first_key;
    size_t keys;
  };

  Heads(const Node& node, std::span<const Node* const> makers);

  // Whether each line of the keys or the values has one feature of all keys, and not all features of one.
  bool has_feature_lines(Operand operand) const { return views[operand].column != 1; }
  // The room that `lines_of` needs for some keys.
  size_t widened_size(size_t some) const;
  // Gives a tile's keys or values. Those in float16 are widened into `scratch`.
  simd::Lines lines_of(Operand operand, const Buffers& buffers, const Tile& tile, std::byte* scratch) const;
  simd::Lines queries_of(const Buffers& buffers, const Tile& tile) const;
  simd::Lines mask_of(const Buffers& buffers, const Tile& tile) const;

  // Writes `lines` times the scale, without gaps.
  void scale(const simd::Lines& lines, std::byte* to) const;
  // Masks a tile's scores, and turns each row into its softmax.
  void normalize(const Buffers& buffers, const Tile& tile, float* scores, size_t pitch, simd::RowTotal* totals) const;

  Attention options;
  // A scale that could make an operand overflow is moved here, and is applied to the scores.
  float late_scale = 1;
  size_t queries;
  size_t depth;
  size_t keys;
  size_t width;
  size_t count;
  // The keys are seen as [keys, depth]. Only the mask may lack a source.
  std::array<View, 4> views;
  // The bytes in an element of each source.
  std::array<size_t, 4> sizes{};
};

// Gives the end of `count` items that start at `offset`. It throws if a tensor could not be that large.
size_t end_of(size_t offset, size_t count, size_t size);

// The first packs the keys and the values for the GEMM, which pays if there are many queries. The second does not.
Kernel packed_attention(Heads heads, size_t threads);
Kernel streamed_attention(Heads heads, size_t threads);

}  // namespace tensorlane::cpu
