// Loops over a box of elements in several arrays at once, each of which has strides of its own.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "graph/shape.h"

namespace tensorlane::reference {

// An offset or a stride for each array, in bytes.
using Offsets = std::array<ptrdiff_t, 4>;

struct Axis {
  size_t size = 1;
  Offsets strides{};
};

// An array's layout, with strides in elements.
struct Strided {
  Ints strides;
  size_t element_size;
};

// Neighbouring axes that are contiguous in every array are merged. The last two axes are the rows and the columns of a
// plane, and the outer axes count the planes.
class LoopNest {
 public:
  LoopNest(const Shape& shape, const std::vector<Strided>& arrays);

  size_t planes() const { return planes_; }
  Offsets start_of(size_t plane) const;

  Axis rows;
  Axis columns;

 private:
  // The outer axes, with the innermost first.
  std::vector<Axis> outer_;
  size_t planes_ = 1;
};

}  // namespace tensorlane::reference
