#pragma once

#include <cstddef>

#include "base/bytes.h"

namespace tensorlane {

// Memory for a file that arrives in chunks, and whose size may not be known until the last. It grows where it lies if
// it can, so that the heap never holds the file twice.
class GrowingBytes {
 public:
  // Makes room for `size` bytes, keeps what has been written, and returns the address of the first byte.
  std::byte* reserve(size_t size);
  // Gives away the first `size` bytes, and frees the rest.
  Bytes take(size_t size);

 private:
  bool reallocate(size_t capacity);

  HeapBlock block_;
  size_t capacity_ = 0;
};

}  // namespace tensorlane
