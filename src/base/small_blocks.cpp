#include "base/small_blocks.h"

#include <cstdlib>

namespace tensorlane {
namespace {

// dlmalloc's blocks have room for 4 bytes more than a multiple of 8.
constexpr size_t kStep = 8;
constexpr size_t kSpare = 4;
constexpr size_t kSizes = 40;
constexpr size_t kLargest = (kSizes - 1) * kStep + kSpare;
constexpr size_t kMostKeptBytes = size_t{1} << 20;

struct Link {
  Link* next;
};

thread_local Link* kept[kSizes];
thread_local size_t kept_bytes;

size_t list_for(size_t size) { return (size + kStep - kSpare - 1) / kStep; }

}  // namespace

void* allocate_block(size_t size) {
  if (size <= kLargest) {
    const size_t list = list_for(size);
    size = list * kStep + kSpare;
    if (Link* const block = kept[list]) {
      kept[list] = block->next;
      kept_bytes -= size;
      return block;
    }
  }
  if (void* const block = std::malloc(size)) return block;
  release_small_blocks();
  return std::malloc(size);
}

void recycle_block(void* block, size_t size) {
  if (block == nullptr || size > kLargest || kept_bytes > kMostKeptBytes) return std::free(block);
  const size_t list = list_for(size);
  static_cast<Link*>(block)->next = kept[list];
  kept[list] = static_cast<Link*>(block);
  kept_bytes += list * kStep + kSpare;
}

void release_small_blocks() {
  for (Link*& first : kept) {
    while (Link* const block = first) {
      first = block->next;
      std::free(block);
    }
  }
  kept_bytes = 0;
}

}  // namespace tensorlane
