// A stage is the part of a function that can be lowered to one static graph with what is known when it starts.
#pragma once

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "backends/backend.h"
#include "formats/importer.h"
#include "passes/partition.h"
#include "runtime/frame.h"

namespace tensorlane {

// Something that lowering relied on: a cell's type, and also its data or its constant if `expected` has them.
struct Guard {
  Location location;
  Cell expected;

  bool holds(Frame& frame) const;
};

// What of a stage the CPU can be asked to run.
enum class Portion : uint8_t { kWhole, kHead, kTail };

struct Stage {
  // Unique within a model.
  size_t id = 0;
  // The stage serves any frame for which all of these hold.
  std::vector<Guard> guards;

  Graph graph;
  // Where the graph's inputs come from, and where its outputs go.
  std::vector<Location> sources;
  std::vector<Location> targets;
  std::vector<std::pair<Slot, ConstantTensor>> folded;

  // The first instruction that the graph does not cover. It may have to be interpreted.
  size_t end = 0;
  bool interprets = false;

  double work = 0;
  // Set once WebNN has been given a segment of the graph.
  std::shared_ptr<const Partition> parts;
  // By Portion. Each is compiled when it first runs on the CPU.
  std::array<std::unique_ptr<Executable>, 3> executables;
};

// One that folds constants with the reference kernels.
Builder make_builder(bool is_exact);

// By slot: the instruction from which on nothing reads it.
using ReadEnds = std::vector<size_t>;
ReadEnds find_read_ends(const Function& function);

// Lowers from instruction `start` for as far as the frame allows, or `most` instructions.
// Returns null if that needs data which a cell lacks.
std::unique_ptr<Stage> lower_stage(const Importer& importer, size_t function, const ReadEnds& read_ends, size_t start,
                                   Frame& frame, size_t most, bool is_exact);

}  // namespace tensorlane
