#pragma once

#include <cstdint>
#include <vector>

#include "graph/ops.h"

namespace tensorlane {

// An output pixel is input[low] + weight * (input[high] - input[low]).
struct ResizeTap {
  int64_t low;
  int64_t high;
  float weight;
  // The position in pixels of the input, before it is clamped to the edges.
  float position;
};

// Gives where each output pixel along one axis comes from.
std::vector<ResizeTap> resize_taps(const Resize& resize, int64_t input_size, int64_t output_size);

// For signed integers, TFLite samples output pixel i at (i * step + offset) / 1024.
struct ResizeSteps {
  int64_t step;
  int64_t offset;
};

ResizeSteps resize_steps(const Resize& resize, int64_t input_size, int64_t output_size);

}  // namespace tensorlane
