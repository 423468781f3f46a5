#include "base/growing_bytes.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/heap_extension.h"

namespace tensorlane {

std::byte* GrowingBytes::reserve(size_t size) {
  // No heap has room for more, and the sums below would wrap around.
  constexpr size_t kLargest = UINT32_MAX - (size_t{2} << 20);
  if (size > kLargest) fail(ErrorCode::kOutOfMemory, "Cannot allocate ", size, " bytes");
  if (!block_) {
    block_ = try_allocate(size + Bytes::kSlack);
    capacity_ = block_ ? size : 0;
  } else if (size > capacity_) {
    // Growing by a half keeps the cost linear even if the block has to move.
    for (const size_t capacity : {std::max(size, capacity_ + std::min(capacity_ / 2, kLargest - capacity_)), size}) {
      // realloc grows a block into free memory after it, but it would rather move the block than extend the heap.
      extend_heap_above(block_.get(), capacity - capacity_);
      if (reallocate(capacity)) break;
    }
  }
  if (!block_ || size > capacity_) fail(ErrorCode::kOutOfMemory, "Cannot allocate ", size, " bytes");
  return data_of(block_);
}

Bytes GrowingBytes::take(size_t size) {
  reserve(size);
  if (size < capacity_) reallocate(size);
  capacity_ = 0;
  return Bytes::adopt(std::move(block_), size);
}

bool GrowingBytes::reallocate(size_t capacity) {
  const ptrdiff_t offset = data_of(block_) - block_.get();
  std::byte* old = block_.release();
  auto* block = static_cast<std::byte*>(std::realloc(old, capacity + Bytes::kSlack + kAlignmentSpare));
  block_.reset(block != nullptr ? block : old);
  if (block == nullptr) return false;
  // A block that has moved may have another alignment.
  if (data_of(block_) != block + offset) std::memmove(data_of(block_), block + offset, std::min(capacity, capacity_));
  capacity_ = capacity;
  return true;
}

}  // namespace tensorlane
