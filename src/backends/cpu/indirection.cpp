#include "backends/cpu/indirection.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "base/heap.h"

namespace tensorlane::cpu {
namespace {

// A resize keeps half as much again in weights. With those, the buffers still fit the hole under a large arena.
constexpr size_t kBudget = kMaxHeadroom / 5 * 3;

// Operators are only made and reshaped on the instance's own thread.
struct Ledger {
  std::vector<IndirectionOwner*> owners;
  size_t total = 0;
  // XNNPACK reallocates nothing but these buffers.
  size_t last_reallocation = 0;
};

Ledger& ledger() {
  static Ledger instance;
  return instance;
}

// realloc would shrink a buffer where it lies, and leave a small object high in the heap. This moves it.
void* reallocate(void* /*context*/, void* old, size_t size) {
  void* moved = std::malloc(size);
  if (moved == nullptr) return nullptr;
  if (old != nullptr) std::memcpy(moved, old, std::min(size, malloc_usable_size(old)));
  std::free(old);
  ledger().last_reallocation = size;
  return moved;
}

void deallocate(void* /*context*/, void* memory) { std::free(memory); }

}  // namespace

const xnn_allocator& measuring_allocator() {
  static constexpr xnn_allocator kAllocator{
      .context = nullptr,
      .allocate = [](void* /*context*/, size_t size) { return std::malloc(size); },
      .reallocate = reallocate,
      .deallocate = deallocate,
      .aligned_allocate = [](void* /*context*/, size_t alignment, size_t size) { return memalign(alignment, size); },
      .aligned_deallocate = deallocate};
  return kAllocator;
}

void IndirectionOwner::trim() {
  if (ledger().total <= kBudget) return;
  while (!ledger().owners.empty()) {
    IndirectionOwner* owner = ledger().owners.back();
    owner->leave_ledger();
    owner->release_indirection();
  }
}

void IndirectionOwner::begin_measuring() { ledger().last_reallocation = 0; }

void IndirectionOwner::end_measuring() {
  auto& [owners, total, last_reallocation] = ledger();
  if (last_reallocation == 0) return;
  if (size_ == 0) owners.push_back(this);
  total += last_reallocation - size_;
  size_ = last_reallocation;
}

void IndirectionOwner::leave_ledger() {
  if (size_ == 0) return;
  std::vector<IndirectionOwner*>& owners = ledger().owners;
  owners.erase(std::find(owners.rbegin(), owners.rend(), this).base() - 1);
  ledger().total -= size_;
  size_ = 0;
}

}  // namespace tensorlane::cpu
