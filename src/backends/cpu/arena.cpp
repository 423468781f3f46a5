#include "backends/cpu/arena.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"

namespace tensorlane::cpu {

// The largest blocks go first, each into the lowest gap that stays free for as long as it lives.
size_t plan_arena(std::span<Block> blocks) {
  std::vector<Block*> by_size;
  for (Block& block : blocks) by_size.push_back(&block);
  std::ranges::stable_sort(by_size, std::greater(), &Block::size);
  const auto end_of = [](uint64_t offset, const Block& block) {
    return (offset + block.size + Bytes::kAlignment - 1) / Bytes::kAlignment * Bytes::kAlignment;
  };
  std::vector<const Block*> by_offset;
  uint64_t total = 0;
  for (Block* block : by_size) {
    uint64_t offset = 0;
    for (const Block* other : by_offset) {
      if (other->last < block->first || other->first > block->last) continue;
      if (end_of(offset, *block) <= other->offset) break;
      offset = std::max(offset, end_of(other->offset, *other));
    }
    total = std::max(total, end_of(offset, *block));
    if (total > UINT32_MAX)
      fail(ErrorCode::kOutOfMemory, "The model needs more than 4 GiB for its intermediate tensors");
    block->offset = offset;
    by_offset.insert(std::ranges::upper_bound(by_offset, block->offset, {}, &Block::offset), block);
  }
  return total;
}

}  // namespace tensorlane::cpu
