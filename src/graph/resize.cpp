#include "graph/resize.h"

#include <algorithm>
#include <cmath>

namespace tensorlane {

// Positions are computed in float32, as TFLite does: in double, a position on a pixel's edge can pick its neighbour.
std::vector<ResizeTap> resize_taps(const Resize& resize, int64_t input_size, int64_t output_size) {
  const int64_t corner = resize.align_corners && output_size > 1 ? 1 : 0;
  const float scale = static_cast<float>(input_size - corner) / static_cast<float>(output_size - corner);
  const float half = resize.half_pixel ? 0.5F : 0;
  const auto pixel = [&](float at) { return std::clamp<int64_t>(static_cast<int64_t>(at), 0, input_size - 1); };
  std::vector<ResizeTap> taps;
  for (int64_t i = 0; i < output_size; ++i) {
    const float center = (static_cast<float>(i) + half) * scale;
    if (resize.linear) {
      const float at = center - half;
      taps.push_back({pixel(std::floor(at)), pixel(std::ceil(at)), at - std::floor(at), at});
    } else {
      const int64_t nearest = pixel(resize.align_corners ? std::round(center) : std::floor(center));
      taps.push_back({nearest, nearest, 0, center});
    }
  }
  return taps;
}

ResizeSteps resize_steps(const Resize& resize, int64_t input_size, int64_t output_size) {
  const int64_t corner = resize.align_corners && output_size > 1 ? 1 : 0;
  const int64_t step = (1024 * (input_size - corner) + (output_size - corner) / 2) / (output_size - corner);
  return {step, resize.half_pixel ? step / 2 - 512 : 0};
}

}  // namespace tensorlane
