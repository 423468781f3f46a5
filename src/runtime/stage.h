// A stage is the part of a function that can be lowered to one static graph with what is known when it starts.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "backends/backend.h"
#include "formats/importer.h"
#include "runtime/frame.h"
#include "runtime/placement.h"

namespace tensorlane {

// Something that lowering relied on: a cell's type, and also its data or its constant if `expected` has them.
struct Guard {
  Location location;
  Cell expected;

  bool holds(Frame& frame) const;
};

// Where one of a stage's outputs goes.
struct Target {
  Location location;
  // See Cell.
  bool follows_input;
};

struct Growth;
struct Trace;

struct Stage {
  // It is unique within a model.
  size_t id = 0;
  // The stage serves any frame for which all of these hold.
  std::vector<Guard> guards;

  Graph graph;
  // Where the graph's inputs come from, and where its outputs go.
  std::vector<Location> sources;
  std::vector<Target> targets;
  // The sources that no later instruction reads.
  std::vector<Slot> last_reads;
  // The slots whose values turned out to be constants.
  std::vector<std::pair<Slot, Cell>> folded;
  // Whether a run's inputs decided any shape in the graph.
  bool follows_input = false;

  // The first instruction that the graph does not cover. It may have to be interpreted.
  size_t end = 0;
  bool interprets = false;

  // The graph's multiply-adds, roughly.
  double work = 0;
  // The whole graph is compiled when it first runs on the CPU.
  std::unique_ptr<Executable> executable;
  // A stage has one once a device has planned it.
  std::shared_ptr<Placement> placement;
  // A growing stage has this in place of a graph, and it says how its guards may vary.
  std::shared_ptr<Growth> growth;
};

// Makes a builder that folds constants with the reference kernels.
Builder make_builder(bool is_exact);

// For each slot, the index of the instruction after its last reader.
using ReadEnds = std::vector<size_t>;
ReadEnds find_read_ends(const Function& function);

// Lowers from instruction `start` for as far as the frame allows, or `most` instructions.
// Returns null if that needs data which a cell lacks. With a trace, the stage's graph goes there as it was built, and
// what the stage has folded is among its outputs.
std::unique_ptr<Stage> lower_stage(const Importer& importer, size_t function, const ReadEnds& read_ends, size_t start,
                                   Frame& frame, size_t most, bool is_exact, Trace* trace = nullptr);

}  // namespace tensorlane
