// Fits an image and its padding to a window, since TOSA wants the last window to end exactly where the padding does.
#pragma once

#include <algorithm>

#include "export/tosa/terms.h"
#include "graph/ops.h"

namespace tensorlane::tosa {

struct FittedWindow {
  // Drops the padding and the pixels that no window of the output reaches.
  FittedWindow(Term x, const Window& window, const Shape& output) : image(x) {
    for (const size_t axis : {1, 2}) {
      const WindowAxis& along = axis == 1 ? window.height : window.width;
      const int64_t end = along.source(output[axis] - 1, along.size - 1) + 1;
      const int64_t size = std::min(end, x.shape()[axis]);
      image = slice_axis(image, axis, 0, size);
      sizes.push_back(along.size);
      // A stride that is never taken may be larger than TOSA's levels allow.
      strides.push_back(output[axis] == 1 ? 1 : along.stride);
      dilations.push_back(along.dilation);
      padding = joined(padding, {along.pad_before, end - size});
    }
  }

  Term image;
  Ints sizes;
  Ints strides;
  Ints dilations;
  Ints padding;
};

}  // namespace tensorlane::tosa
