// Has `new` and `delete` recycle small blocks. The sanitized module leaves this file out, and so keeps its own.
#include <cstdlib>
#include <new>

#include "base/small_blocks.h"

void* operator new(size_t size) {
  void* const block = tensorlane::allocate_block(size);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }

void operator delete(void* block, size_t size) noexcept { tensorlane::recycle_block(block, size); }
