#include "base/arena.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"

namespace tensorlane {
namespace {

// Fitting takes quadratic time, so only this many of the largest blocks are fitted. The rest are stacked above them.
constexpr size_t kMostFitted = 4096;

// This gap keeps the slack of one block out of the next: see backends/cpu/fence.h.
#ifdef TENSORLANE_FENCES
constexpr uint64_t kGap = 2 * Bytes::kSlack;
#else
constexpr uint64_t kGap = 0;
#endif

uint64_t end_of(uint64_t offset, const Block& block) {
  const uint64_t end = (offset + block.size + kGap + Bytes::kAlignment - 1) / Bytes::kAlignment * Bytes::kAlignment;
  if (end > UINT32_MAX - Bytes::kSlack - Bytes::kAlignment)
    fail(ErrorCode::kOutOfMemory, "The model needs more than 4 GiB for its intermediate tensors");
  return end;
}

// Each block goes into the lowest gap that stays free for as long as it lives.
uint64_t fit(std::span<Block*> blocks) {
  std::vector<const Block*> by_offset;
  uint64_t total = 0;
  for (Block* block : blocks) {
    uint64_t offset = 0;
    for (const Block* other : by_offset) {
      if (other->last < block->first || other->first > block->last) continue;
      if (offset + block->size + kGap <= other->offset) break;
      offset = std::max(offset, end_of(other->offset, *other));
    }
    total = std::max(total, end_of(offset, *block));
    block->offset = offset;
    by_offset.insert(std::ranges::upper_bound(by_offset, block->offset, {}, &Block::offset), block);
  }
  return total;
}

// Each block takes the place of one of its size that has died, or else a new one at the top.
uint64_t stack(std::span<Block*> blocks, uint64_t top) {
  std::multimap<uint64_t, Block*> by_first;
  for (Block* block : blocks) by_first.emplace(block->first, block);
  // The blocks are ordered by size, and then by their last step.
  std::multimap<uint64_t, Block*> placed;
  const auto key_of = [](uint64_t size, size_t last) { return size << 32 | last; };
  for (const auto& [first, block] : by_first) {
    const auto oldest = placed.lower_bound(key_of(block->size, 0));
    if (oldest != placed.end() && oldest->first < key_of(block->size, first)) {
      block->offset = oldest->second->offset;
      placed.erase(oldest);
    } else {
      block->offset = top;
      top = end_of(top, *block);
    }
    placed.emplace(key_of(block->size, block->last), block);
  }
  return top;
}

}  // namespace

size_t plan_arena(std::span<Block> blocks) {
  std::vector<Block*> by_size;
  for (Block& block : blocks) {
    if (block.size > 0) by_size.push_back(&block);
  }
  std::ranges::stable_sort(by_size, std::greater(), &Block::size);
  const size_t fitted = std::min(by_size.size(), kMostFitted);
  return stack(std::span(by_size).subspan(fitted), fit(std::span(by_size).first(fitted)));
}

}  // namespace tensorlane
