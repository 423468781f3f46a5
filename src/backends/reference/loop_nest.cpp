#include "backends/reference/loop_nest.h"

#include <algorithm>

namespace tensorlane::reference {

LoopNest::LoopNest(const Shape& shape, const std::vector<Strided>& arrays) {
  if (element_count(shape) == 0) {
    planes_ = 0;
    return;
  }
  std::vector<Axis> axes;
  for (size_t i = shape.size(); i-- > 0;) {
    if (shape[i] == 1) continue;
    Axis axis{static_cast<size_t>(shape[i])};
    bool continues = !axes.empty();
    for (size_t a = 0; a < arrays.size(); ++a) {
      axis.strides[a] = static_cast<ptrdiff_t>(arrays[a].strides[i] * static_cast<int64_t>(arrays[a].element_size));
      continues = continues && axis.strides[a] == axes.back().strides[a] * static_cast<int64_t>(axes.back().size);
    }
    if (continues) {
      axes.back().size *= axis.size;
    } else {
      axes.push_back(axis);
    }
  }
  axes.resize(std::max<size_t>(axes.size(), 2));
  columns = axes[0];
  rows = axes[1];
  outer_.assign(axes.begin() + 2, axes.end());
  for (const Axis& axis : outer_) planes_ *= axis.size;
}

Offsets LoopNest::start_of(size_t plane) const {
  Offsets start{};
  for (const Axis& axis : outer_) {
    for (size_t a = 0; a < start.size(); ++a) start[a] += static_cast<ptrdiff_t>(plane % axis.size) * axis.strides[a];
    plane /= axis.size;
  }
  return start;
}

}  // namespace tensorlane::reference
