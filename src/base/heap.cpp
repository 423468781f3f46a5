#include "base/heap.h"

#include <algorithm>
#include <cstdlib>

namespace tensorlane {
namespace {

constexpr size_t kLargeBlock = size_t{8} << 20;

HeapBlock allocate(size_t size) { return HeapBlock(static_cast<std::byte*>(std::malloc(size + kAlignmentSpare))); }

}  // namespace

void HeapDeleter::operator()(std::byte* data) const { std::free(data); }

HeapBlock try_allocate(size_t size) {
  if (size >= kLargeBlock) {
    // malloc fills holes before it extends the heap. So a hole under the block takes the objects that outlive it.
    // Without `volatile`, the compiler would remove an allocation that is only freed.
    void* volatile headroom = std::malloc(std::min(size / 8, kMaxHeadroom));
    HeapBlock block = allocate(size);
    std::free(headroom);
    if (block) return block;
  }
  return allocate(size);
}

}  // namespace tensorlane
