// Non-maximum suppression.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace tensorlane {

// The least y and x, then the greatest.
using Box = std::array<float, 4>;

struct Detection {
  size_t box;
  float score;
  size_t label = 0;
};

using Detections = std::vector<Detection>;

// The `count` best. Of equal ones, the first comes first.
Detections best_detections(const Detections& all, size_t count);

// Takes the best box whose score is over `least`, drops those that overlap it by `limit` or more, and repeats that up
// to `most` times. With a positive `sigma`, it also fades the scores of the others by their overlap. It asks only for
// the boxes that come to be the best.
Detections suppress(const std::function<Box(size_t)>& box_at, std::span<const float> scores, size_t most, float limit,
                    float least, float sigma);

// There must be a score. A NaN counts only if it is the first.
float largest_score(std::span<const float> scores);

}  // namespace tensorlane
