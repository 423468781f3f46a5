#pragma once

#include <cstddef>

namespace tensorlane {

// Makes sure that the heap has a free block of `size` bytes that ends above `address`, if it can grow that far. It
// fills the holes under the address until an allocation lands there, and then frees them all.
void extend_heap_above(const void* address, size_t size);

}  // namespace tensorlane
