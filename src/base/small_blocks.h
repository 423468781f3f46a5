// Keeps some freed small blocks for the next allocations of their size. Lowering a graph allocates tens of thousands of
// shapes and lists, and malloc takes a lock for each.
#pragma once

#include <cstddef>

namespace tensorlane {

// The block is one of malloc's, so it may also be passed to `free`. Returns null if the heap has no room.
void* allocate_block(size_t size);
// `size` is the one that the block was allocated with.
void recycle_block(void* block, size_t size);
// Frees the blocks that this thread keeps, which would otherwise split the heap's free ranges.
void release_small_blocks();

}  // namespace tensorlane
