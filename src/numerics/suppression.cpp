#include "numerics/suppression.h"

#include <algorithm>
#include <cmath>

#include "base/budget.h"
#include "numerics/order.h"

namespace tensorlane {
namespace {

// The intersection over the union.
float overlap(const Box& a, const Box& b) {
  const auto area = [](const Box& box) { return std::max(box[2] - box[0], 0.F) * std::max(box[3] - box[1], 0.F); };
  if (area(a) <= 0 || area(b) <= 0) return 0;
  const float shared = area({std::max(a[0], b[0]), std::max(a[1], b[1]), std::min(a[2], b[2]), std::min(a[3], b[3])});
  return shared / (area(a) + area(b) - shared);
}

// Scores do not change here, so the candidates are taken in order. Only as many are sorted as are needed.
Detections suppress_in_order(std::span<const Box> boxes, const Detections& candidates, size_t most, float limit) {
  Detections chosen;
  for (size_t next = 0; next < candidates.size() && chosen.size() < most;) {
    const Detections best = best_detections(candidates, 8 * std::min(candidates.size(), std::max(most, next)));
    for (; next < best.size() && chosen.size() < most; ++next) {
      charge_work(static_cast<double>(chosen.size()));
      const auto hides = [&](const Detection& taken) {
        return overlap(boxes[taken.box], boxes[best[next].box]) >= limit;
      };
      if (std::ranges::none_of(chosen, hides)) chosen.push_back(best[next]);
    }
  }
  return chosen;
}

}  // namespace

Detections best_detections(const Detections& all, size_t count) {
  charge_work(8 * static_cast<double>(all.size()));
  Ints keys;
  for (const Detection& detection : all) keys.push_back(order_key(detection.score));
  Detections sorted;
  for (const int64_t i : descending_order(keys, std::min(count, all.size()))) sorted.push_back(all[i]);
  return sorted;
}

Detections suppress(std::span<const Box> boxes, Detections candidates, size_t most, float limit, float least,
                    float sigma) {
  Detections chosen;
  while (chosen.size() < most) {
    charge_work(2 * static_cast<double>(candidates.size()));
    std::erase_if(candidates, [&](const Detection& each) { return !(each.score > least); });
    if (!(sigma > 0)) return suppress_in_order(boxes, candidates, most, limit);
    if (candidates.empty()) break;
    const Detection taken = chosen.emplace_back(*std::ranges::max_element(candidates, {}, &Detection::score));
    for (Detection& other : candidates) {
      const float share = overlap(boxes[taken.box], boxes[other.box]);
      other.score *= std::exp(-0.5F / sigma * share * share);
      if (share >= limit || other.box == taken.box) other.score = least;
    }
  }
  return chosen;
}

}  // namespace tensorlane
