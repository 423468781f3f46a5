#include "numerics/suppression.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "base/budget.h"
#include "numerics/order.h"

namespace tensorlane {
namespace {

constexpr size_t kLanes = 4;
using Lanes = float __attribute__((vector_size(kLanes * sizeof(float)), aligned(sizeof(float))));

// The boxes that have been taken lie four together, so that a candidate is compared with those at once.
struct FourBoxes {
  Lanes sides[4];
};

Lanes larger(Lanes a, Lanes b) { return a < b ? b : a; }
Lanes smaller(Lanes a, Lanes b) { return b < a ? b : a; }
Lanes area(Lanes height, Lanes width) { return larger(height, Lanes{}) * larger(width, Lanes{}); }

// The intersections over the unions.
Lanes overlaps(const FourBoxes& four, const Box& box) {
  const auto& [top, left, bottom, right] = four.sides;
  const auto side = [&](size_t i) { return Lanes{box[i], box[i], box[i], box[i]}; };
  const Lanes theirs = area(bottom - top, right - left);
  const Lanes own = area(side(2) - side(0), side(3) - side(1));
  const Lanes shared =
      area(smaller(bottom, side(2)) - larger(top, side(0)), smaller(right, side(3)) - larger(left, side(1)));
  return ((theirs <= 0) | (own <= 0)) ? Lanes{} : shared / (theirs + own - shared);
}

struct Candidate {
  size_t box;
  float score;
  // How many of the taken boxes it has been compared with.
  size_t compared;
};

// Fades the score by those of the `count` taken boxes that are new to the candidate. One that hides it makes it
// `least`.
void compare(Candidate& candidate, const Box& box, std::span<const FourBoxes> taken, size_t count, float limit,
             float least, float sigma) {
  size_t next = std::exchange(candidate.compared, count);
  float score = candidate.score;
  charge_work(static_cast<double>(32 + count - next));
  const bool fades = sigma > 0;
  while (next < count && score > least) {
    const Lanes shares = overlaps(taken[next / kLanes], box);
    const size_t end = std::min(count, (next / kLanes + 1) * kLanes);
    if (!fades && __builtin_reduce_or(shares >= limit) == 0) next = end;
    for (; next < end && score > least; ++next) {
      const float share = shares[next % kLanes];
      if (fades && share != 0) score *= std::exp(-0.5F / sigma * share * share);
      if (share >= limit) score = least;
    }
  }
  candidate.score = score;
}

}  // namespace

Detections best_detections(const Detections& all, size_t count) {
  charge_work(8 * static_cast<double>(all.size()));
  Ints keys;
  for (const Detection& detection : all) keys.push_back(order_key(detection.score));
  Detections sorted;
  for (const int64_t i : descending_order(keys, count)) sorted.push_back(all[i]);
  return sorted;
}

// A candidate is compared with the boxes that have been taken only when it is the best that is left.
Detections suppress(const std::function<Box(size_t)>& box_at, std::span<const float> scores, size_t most, float limit,
                    float least, float sigma) {
  charge_work(static_cast<double>(scores.size()));
  size_t count = 0;
  for (const float score : scores) count += score > least ? 1 : 0;
  const auto candidates = std::make_unique_for_overwrite<Candidate[]>(count);
  Tournament ranking(count);
  for (size_t i = 0, next = 0; next < count; ++i) {
    candidates[next] = {i, scores[i], 0};
    ranking.keys()[next] = order_key(scores[i]);
    next += scores[i] > least ? 1 : 0;
  }
  ranking.play();

  Detections chosen;
  std::vector<FourBoxes> taken;
  while (chosen.size() < most && ranking.best_key() != Tournament::kOut) {
    const size_t best = ranking.best();
    Candidate& candidate = candidates[best];
    const float before = candidate.score;
    const Box box = box_at(candidate.box);
    compare(candidate, box, taken, chosen.size(), limit, least, sigma);
    const float score = candidate.score;
    // A score that has faded competes again.
    ranking.replace(best, score != before && score > least ? order_key(score) : Tournament::kOut);
    if (score != before) continue;
    if (chosen.size() % kLanes == 0) taken.emplace_back();
    for (size_t side = 0; side < box.size(); ++side) taken.back().sides[side][chosen.size() % kLanes] = box[side];
    chosen.push_back({candidate.box, score});
  }
  return chosen;
}

float largest_score(std::span<const float> scores) {
  Lanes largest{scores[0], scores[0], scores[0], scores[0]};
  size_t i = 0;
  for (; i + kLanes <= scores.size(); i += kLanes)
    largest = larger(largest, Lanes{scores[i], scores[i + 1], scores[i + 2], scores[i + 3]});
  float result = std::max(std::max(largest[0], largest[1]), std::max(largest[2], largest[3]));
  for (; i < scores.size(); ++i) result = std::max(result, scores[i]);
  return result;
}

}  // namespace tensorlane
