// Allocates tensors' memory so that the heap stays in few pieces. A wasm heap has 4 GiB of addresses and cannot move
// anything, so one small, long-lived object above a large block keeps that block's place from serving a larger one.
#pragma once

#include <bit>
#include <cstddef>
#include <memory>

namespace tensorlane {

inline constexpr size_t kHeapAlignment = 16;
// The most free memory that is left under a large block, for what is allocated while that block lives.
inline constexpr size_t kMaxHeadroom = size_t{40} << 20;

struct HeapDeleter {
  void operator()(std::byte* data) const;
};
using HeapBlock = std::unique_ptr<std::byte, HeapDeleter>;

// A block has this much to spare for aligning its data. memalign would free that part, and a small object would get it.
inline constexpr size_t kAlignmentSpare = kHeapAlignment - alignof(std::max_align_t);

// Allocates a block that has room for `size` bytes at `data_of(block)`. Returns null if the heap has none.
HeapBlock try_allocate(size_t size);

inline std::byte* data_of(const HeapBlock& block) {
  return block.get() + (-std::bit_cast<size_t>(block.get()) % kHeapAlignment);
}

}  // namespace tensorlane
