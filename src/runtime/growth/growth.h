// A growing stage serves a whole range of lengths, as the steps of a decoder need. See docs/architecture.md.
#pragma once

#include <functional>
#include <span>

#include "runtime/growth/growing_graph.h"
#include "runtime/stage.h"

namespace tensorlane {

struct Growth {
  // The stage's guards describe step 0. These are their sizes and small integers, and the change of each in a step.
  Ints numbers;
  Ints slopes;
  int64_t last_step;
  std::unique_ptr<GrowingGraph> graph;
};

// Gives the step at which a growing stage serves the frame, if there is one.
std::optional<int64_t> step_of(const Stage& stage, Frame& frame);

// A line of frames, which differ in the numbers that these guards look at.
struct Trend {
  std::span<const Guard> guards;
  // The numbers of the frame at hand, and the change of each in a step.
  Ints numbers;
  Ints slopes;
};

// Finds out whether the frame continues a sequence that earlier stages were lowered for, and whether most of the
// weights are applied to tensors that do not grow with it. `stages` start at the same place, and the last to be used is
// first.
std::optional<Trend> find_trend(std::span<const std::shared_ptr<Stage>> stages, Frame& frame);

// Lowers the stage for a frame, and leaves its graph in the trace.
using Tracer = std::function<std::unique_ptr<Stage>(Frame& frame, Trace& trace)>;

// Gives a stage for the frame and for those that follow it in the trend, or null if no one graph serves them.
std::unique_ptr<Stage> lower_growing_stage(const Trend& trend, const Frame& frame, const Tracer& lower);

}  // namespace tensorlane
