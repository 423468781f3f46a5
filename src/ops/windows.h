// Windows that slide along other axes than the two of an image.
#pragma once

#include <vector>

#include "graph/builder.h"

namespace tensorlane {

// Replaces an axis with two: the positions of a window along it, and its taps. A tap in the padding gives `fill`.
Value gather_taps(Builder& b, Value x, int64_t axis, const WindowAxis& window, int64_t positions, double fill);

// `window` has an entry for each axis. Where it does not fit, the result is empty. A mean needs real values.
Value reduce_window(Builder& b, ReduceOp op, Value x, const std::vector<WindowAxis>& window);

// A volume is [batch, depth, height, width, channels]. The window slides along its depth, and over each of its planes.
// The filter is [depth, height, width, in / groups, out].
Value conv3d(Builder& b, Value x, Value filter, Value bias, const WindowAxis& depth, const Conv2d& plane,
             const Result& result = {});

// The filter is [depth, height, width, out, in], and `sizes` are the result's depth, height and width.
Value conv_transpose3d(Builder& b, Value x, Value filter, Value bias, const WindowAxis& depth, const Window& plane,
                       const Ints& sizes, const Result& result = {});

}  // namespace tensorlane
