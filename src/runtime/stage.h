// A stage is the part of a function that can be lowered to one static graph with what is known when it starts.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "backends/backend.h"
#include "graph/importer.h"

namespace tensorlane {

// What a slot or a variable holds between stages. It has only a type while a model is examined without being run.
struct Cell {
  Tensor tensor;
  // Set instead of the tensor's bytes if a stage folded the value, so that later stages see a constant too.
  std::shared_ptr<const Constant> constant{};
  bool assigned = true;

  static Cell unassigned() { return {.tensor = {}, .assigned = false}; }
  Tensor data() const { return constant ? Tensor{tensor.type, constant->bytes()} : tensor; }
};

using Cells = std::vector<Cell>;

// A slot of the function, or a variable of the model.
struct Location {
  size_t index;
  bool is_variable = false;
};

// The cells that one call of a function sees.
struct Frame {
  Cells slots;
  Cells& variables;

  Cell& operator[](Location at) { return at.is_variable ? variables[at.index] : slots[at.index]; }
  const Cell& operator[](Location at) const { return at.is_variable ? variables[at.index] : slots[at.index]; }
};

// Something that lowering relied on: a cell's type, and also its data or its constant if `expected` has them.
struct Guard {
  Location location;
  Cell expected;

  bool holds(const Frame& frame) const;
};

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

  // The first instruction that the graph does not cover. If `step` is set, that runs it.
  size_t end = 0;
  HostStep step;

  // Compiled when it first runs on the CPU.
  std::unique_ptr<Executable> executable;
};

// Lowers from instruction `start` for as far as the frame allows. Returns null if that needs data which a cell lacks.
std::unique_ptr<Stage> lower_stage(const Importer& importer, size_t function, size_t start, const Frame& frame);

}  // namespace tensorlane
