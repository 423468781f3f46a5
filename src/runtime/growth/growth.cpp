#include "runtime/growth/growth.h"

#include <algorithm>
#include <exception>
#include <numeric>

#include "base/budget.h"
#include "base/error.h"

namespace tensorlane {
namespace {

// A stage reaches this far ahead, or as far again as the sequence has come. If the model does not, because a table of
// positions or a window ends before that, the reach is halved.
constexpr int64_t kReach = 512;
// A probe folds its constants. They may have this many elements, or four times as many as the frame at hand needs.
constexpr double kMostFoldedElements = 0x1p19;
constexpr int64_t kLeastReach = 4;
// A stage reaches back to this length, for the next sequence. At 0 and 1, lowerings take shortcuts.
constexpr int64_t kLeastLength = 4;
// This bounds all the attempts at one stage, to a few seconds.
constexpr double kMostWork = 0x1p30;

// Whether the guard is on data that may count something.
bool has_counts(const Guard& guard) {
  const Tensor& tensor = guard.expected.tensor;
  const bool is_wide = tensor.dtype() == DType::kInt32 || tensor.dtype() == DType::kInt64;
  return tensor && is_wide && !guard.location.is_variable && tensor.count() <= kMaxRank;
}

// Lists the numbers of the frame's cells, or of those that the guards expect. It gives nothing if a cell departs from
// its guard in any other way.
std::optional<Ints> measure(std::span<const Guard> guards, Frame* frame = nullptr) {
  Ints numbers;
  const auto add = [&](const Ints& more) { numbers.insert(numbers.end(), more.begin(), more.end()); };
  for (const Guard& guard : guards) {
    const Tensor& expected = guard.expected.tensor;
    const Cell& cell = frame != nullptr ? (*frame)[guard.location] : guard.expected;
    if (!cell.assigned || cell.constant != guard.expected.constant || cell.tensor.type.element != expected.type.element)
      return std::nullopt;
    if (has_counts(guard)) {
      if (!cell.tensor || cell.tensor.shape() != expected.shape()) return std::nullopt;
      const Ints counts = read_integers(cell.tensor);
      // Such a number is more likely an open end than a length, and its differences could overflow.
      const auto is_huge = [](int64_t count) { return count < -(int64_t{1} << 60) || count > int64_t{1} << 60; };
      if (std::ranges::any_of(counts, is_huge)) return std::nullopt;
      add(counts);
    } else if (expected || cell.constant || guard.location.is_variable) {
      if (frame != nullptr && !guard.holds(*frame)) return std::nullopt;
    } else {
      if (cell.tensor.shape().size() != expected.shape().size()) return std::nullopt;
      add(cell.tensor.shape());
    }
  }
  return numbers;
}

// Gives the frame that is some steps along the trend. A tensor whose shape changes has no data there.
Frame moved(Frame frame, const Trend& trend, int64_t steps) {
  size_t next = 0;
  const auto take = [&](size_t count) {
    Ints numbers;
    for (; count > 0; --count, ++next) numbers.push_back(trend.numbers[next] + trend.slopes[next] * steps);
    return numbers;
  };
  for (const Guard& guard : trend.guards) {
    const auto& [location, expected] = guard;
    Cell& cell = frame[location];
    if (has_counts(guard)) {
      cell.tensor = Tensor::of_integers(cell.tensor.type, take(cell.tensor.count()));
    } else if (!expected.tensor && !expected.constant && !location.is_variable) {
      const Shape shape = take(cell.tensor.shape().size());
      if (shape == cell.tensor.shape()) continue;
      cell.tensor = {{cell.tensor.type.element, shape}, {}};
      cell.rows = nullptr;
    }
  }
  return frame;
}

std::optional<int64_t> steps_between(const Ints& from, const Ints& to, const Ints& slopes) {
  std::optional<int64_t> steps;
  for (size_t i = 0; i < slopes.size(); ++i) {
    const int64_t change = to[i] - from[i];
    if (slopes[i] != 0 && !steps) steps = change / slopes[i];
    if (slopes[i] == 0 ? change != 0 : change % slopes[i] != 0 || change / slopes[i] != steps) return std::nullopt;
  }
  return steps;
}

// Gives the least step that leads from one list to the other or back, if no number falls in it.
std::optional<Ints> least_step(const Ints& from, Ints to) {
  if (from.size() != to.size()) return std::nullopt;
  int64_t divisor = 0;
  for (size_t i = 0; i < to.size(); ++i) divisor = std::gcd(divisor, to[i] -= from[i]);
  if (divisor == 0) return std::nullopt;
  if (std::ranges::min(to) < 0) divisor = -divisor;
  for (int64_t& slope : to) slope /= divisor;
  return std::ranges::min(to) < 0 || std::ranges::max(to) > INT16_MAX ? std::nullopt : std::optional(to);
}

// Where the layers themselves grow, as an encoder's do, a stage for each length is faster.
bool spares_weights(const Graph& a, const Graph& b) {
  const auto layers_of = [](const Graph& graph) {
    Ints counts;
    for (const Node& node : graph.nodes) {
      if (has_weights(node.op) && node.inputs[1].is_constant()) counts.push_back(node.output().count());
    }
    return counts;
  };
  const Ints before = layers_of(a);
  const Ints after = layers_of(b);
  if (before.size() != after.size()) return false;
  size_t grown = 0;
  for (size_t i = 0; i < before.size(); ++i) grown += before[i] != after[i] ? 1 : 0;
  return 4 * grown <= before.size();
}

bool have_same_ends(const Stage& a, const Stage& b) {
  const auto is_same = [](Location x, Location y) { return x.index == y.index && x.is_variable == y.is_variable; };
  return a.end == b.end && a.interprets == b.interprets &&
         std::ranges::equal(a.guards, b.guards, is_same, &Guard::location, &Guard::location) &&
         std::ranges::equal(a.targets, b.targets, is_same, &Target::location, &Target::location);
}

// Lowers the ends of a range of steps, which are counted from the frame.
class Prober {
 public:
  Prober(const Trend& trend, const Frame& frame, const Tracer& lower) : trend_(trend), frame_(frame), lower_(lower) {}

  // Says whether any range that starts here may have a stage.
  bool start_at(int64_t first) {
    first_ = first;
    return probe(0, first) && probe(1, first + 1) && have_same_form(traces_[0].graph, traces_[1].graph);
  }

  // Counts the elements of the constants that grow, at some steps from the frame.
  double folded_at(int64_t steps) const {
    double sum = 0;
    for (const ValueData& value : traces_[0].graph.values) {
      const Shape& shape = value.type.shape;
      const Shape& next = traces_[1].graph.values[value.id].type.shape;
      if (!value.constant || shape == next) continue;
      double count = 1;
      for (size_t axis = 0; axis < shape.size(); ++axis)
        count *= static_cast<double>(shape[axis] + (next[axis] - shape[axis]) * (steps - first_));
      sum += count;
    }
    return sum;
  }

  std::unique_ptr<Stage> end_at(int64_t last) {
    if (folded_at(last) > std::max(kMostFoldedElements, 4 * folded_at(0))) return nullptr;
    if (!probe(2, last) || !have_same_ends(*stages_[0], *stages_[1]) || !have_same_ends(*stages_[0], *stages_[2]))
      return nullptr;
    const int64_t last_step = last - first_;
    Probes<Ints> numbers;
    for (size_t i = 0; i < numbers.size(); ++i) {
      const std::optional<Ints> measured = measure(stages_[i]->guards);
      if (!measured) return nullptr;
      numbers[i] = *measured;
    }
    const std::optional<Ints> slopes = slopes_of(numbers, last_step);
    if (!slopes) return nullptr;
    std::optional<Unfolded> unfolded = unfold(traces_, last_step);
    // A layer may have been folded at each length.
    if (!unfolded || !spares_weights(unfolded->graphs[0], unfolded->graphs[1])) return nullptr;
    auto graph = GrowingGraph::make(*std::move(unfolded), last_step);
    if (!graph) return nullptr;
    stages_[0]->growth = std::make_shared<Growth>(Growth{numbers[0], *slopes, last_step, std::move(graph)});
    return std::move(stages_[0]);
  }

 private:
  // A length that the model cannot take is no fault of this run.
  bool probe(size_t index, int64_t steps) {
    stages_[index] = nullptr;
    traces_[index] = {};
    try {
      Frame frame = moved(frame_, trend_, steps);
      stages_[index] = lower_(frame, traces_[index]);
    } catch (const Error&) {
      return false;
    }
    return stages_[index] != nullptr;
  }

  const Trend& trend_;
  const Frame& frame_;
  const Tracer& lower_;
  int64_t first_ = 0;
  Probes<std::unique_ptr<Stage>> stages_;
  Probes<Trace> traces_;
};

}  // namespace

std::optional<int64_t> step_of(const Stage& stage, Frame& frame) {
  const Growth& growth = *stage.growth;
  const std::optional<Ints> numbers = measure(stage.guards, &frame);
  const auto step = numbers ? steps_between(growth.numbers, *numbers, growth.slopes) : std::nullopt;
  return step && *step >= 0 && *step <= growth.last_step ? step : std::nullopt;
}

std::optional<Trend> find_trend(std::span<const std::shared_ptr<Stage>> stages, Frame& frame) {
  for (const auto& stage : stages) {
    if (!stage->growth) continue;
    const std::optional<Ints> numbers = measure(stage->guards, &frame);
    if (numbers && steps_between(stage->growth->numbers, *numbers, stage->growth->slopes))
      return Trend{stage->guards, *numbers, stage->growth->slopes};
  }
  if (stages.size() < 2 || stages[0]->growth || stages[1]->growth) return std::nullopt;
  const std::optional<Ints> before = measure(stages[1]->guards);
  const std::optional<Ints> last = measure(stages[0]->guards);
  const std::optional<Ints> numbers = measure(stages[0]->guards, &frame);
  if (!before || !last || !numbers) return std::nullopt;
  const std::optional<Ints> slopes = least_step(*before, *last);
  if (!slopes || !steps_between(*last, *numbers, *slopes) || !spares_weights(stages[0]->graph, stages[1]->graph))
    return std::nullopt;
  return Trend{stages[0]->guards, *numbers, *slopes};
}

std::unique_ptr<Stage> lower_growing_stage(const Trend& trend, const Frame& frame, const Tracer& lower) {
  int64_t length = INT32_MAX;
  for (size_t i = 0; i < trend.slopes.size(); ++i) {
    if (trend.slopes[i] != 0) length = std::min(length, trend.numbers[i] / trend.slopes[i]);
  }
  Budget budget("lowering", kMostWork, kMostWork);
  const Budget::Use use(budget);
  try {
    Prober prober(trend, frame, lower);
    for (int64_t first = std::min<int64_t>(kLeastLength - length, 0);; first = 0) {
      int64_t reach = prober.start_at(first) ? std::max(kReach, length) : 0;
      for (; reach >= kLeastReach; reach /= 2) {
        if (std::unique_ptr<Stage> stage = prober.end_at(reach)) return stage;
      }
      if (first == 0) return nullptr;
    }
  } catch (const std::exception&) {
    // Work or memory has run out. A stage for one length needs less of both.
    return nullptr;
  }
}

}  // namespace tensorlane
