#include "base/heap.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

#include "base/heap_extension.h"
#include "base/small_blocks.h"

#ifdef __wasm__
#include <malloc.h>
#include <unistd.h>
#endif

namespace tensorlane {
namespace {

constexpr size_t kLargeBlock = size_t{8} << 20;
constexpr size_t kLeastExtension = size_t{1} << 20;

HeapBlock allocate(size_t size) { return HeapBlock(static_cast<std::byte*>(std::malloc(size + kAlignmentSpare))); }

// Once the memory has refused to grow, dlmalloc asks it for the whole of each block, although the free end of the heap
// could hold most of that. So this asks for just the rest.
HeapBlock allocate_at_end([[maybe_unused]] size_t size) {
#ifdef __wasm__
  release_small_blocks();
  if (HeapBlock block = allocate(size)) return block;
  extend_heap_above(sbrk(0), size - std::min<size_t>(size, mallinfo().keepcost));
  return allocate(size);
#else
  return nullptr;
#endif
}

}  // namespace

void extend_heap_above(const void* address, size_t size) {
  if (size > SIZE_MAX - 2 * kLeastExtension) return;
  release_small_blocks();
  size += kLeastExtension;
  std::vector<HeapBlock> fillers;
  while (fillers.empty() || (fillers.back() && fillers.back().get() + size <= address))
    fillers.push_back(allocate(size));
}

void HeapDeleter::operator()(std::byte* data) const { std::free(data); }

HeapBlock try_allocate(size_t size) {
  if (size >= kLargeBlock) {
    release_small_blocks();
    // malloc fills holes before it extends the heap. So a hole under the block takes the objects that outlive it.
    // Without `volatile`, the compiler would remove an allocation that is only freed.
    void* volatile headroom = std::malloc(std::min(size / 8, kMaxHeadroom));
    HeapBlock block = allocate(size);
    std::free(headroom);
    if (block) return block;
  }
  HeapBlock block = allocate(size);
  return block ? std::move(block) : allocate_at_end(size);
}

}  // namespace tensorlane
