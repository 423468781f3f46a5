#include "host.h"

#include <cstdlib>

void* operator new(size_t size) {
  void* block = std::malloc(size);
  if (!block) fail(codecs::kNoMemory);
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { std::free(block); }
