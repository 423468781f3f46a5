#include "ops/slicing.h"

#include <algorithm>

#include "base/error.h"

namespace tensorlane {

std::pair<int64_t, int64_t> Subscript::resolve(int64_t size) const {
  if (stride == 0 || stride > INT32_MAX || stride < -INT32_MAX) invalid("a slice cannot have the stride ", stride);
  const int64_t low = stride > 0 ? 0 : -1;
  const int64_t high = size + low;
  const auto place = [&](int64_t at) { return std::clamp(at < 0 ? at + size : at, low, high); };
  const int64_t first = begin ? place(*begin) : stride > 0 ? low : high;
  int64_t last = stride > 0 ? high : low;
  if (end) last = relative ? std::clamp(first + std::clamp(*end, -size, size), low, high) : place(*end);
  const int64_t distance = stride > 0 ? last - first : first - last;
  if (distance <= 0) return {0, 0};
  return {first, (distance - 1) / std::abs(stride) + 1};
}

Values split_into(Builder& b, Value x, int64_t axis, const Ints& sizes) {
  Values parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    parts.push_back(b.slice_axis(x, axis, start, size));
    start += size;
  }
  if (start != x.dim(axis)) invalid("cannot split axis ", axis, " of ", x.shape(), " into ", sizes);
  return parts;
}

}  // namespace tensorlane
