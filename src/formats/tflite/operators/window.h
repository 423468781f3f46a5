#pragma once

#include "formats/tflite/file.h"
#include "graph/shape_rules.h"

namespace tensorlane::tflite {

// Gives the window with the padding that it needs to slide over an image of the given size.
inline Window padded(const Window& window, fb::Padding padding, int64_t height, int64_t width) {
  if (padding == fb::Padding::VALID) return window;
  if (padding != fb::Padding::SAME) malformed("there is no padding mode ", static_cast<int>(padding));
  return with_same_padding(window, height, width);
}

}  // namespace tensorlane::tflite
