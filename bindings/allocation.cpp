// Has `new` and `delete` recycle small blocks. The sanitized module leaves this file out, and so keeps its own.
#include <cstdlib>
#include <new>

#include "base/small_blocks.h"

// The parameters have the names that the standard library declares them with.
void* operator new(size_t sz) {
  void* const block = tensorlane::allocate_block(sz);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* p) noexcept { std::free(p); }

void operator delete(void* p, size_t sz) noexcept { tensorlane::recycle_block(p, sz); }
