#pragma once

#include <cstddef>
#include <span>

namespace tensorlane {

// A block of memory that is in use from the step `first` to the step `last`, both included.
struct Block {
  size_t size;
  size_t first;
  size_t last;
  size_t offset = 0;
};

// Gives each block an aligned offset, so that those in use at the same time do not overlap. Returns the total size.
size_t plan_arena(std::span<Block> blocks);

}  // namespace tensorlane
