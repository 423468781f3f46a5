// Lowers a called function into a stage, or into the step of a counted loop.
#pragma once

#include <utility>
#include <vector>

#include "formats/importer.h"

namespace tensorlane {

struct Trace;

// Thrown through a lowering that cannot be part of a stage.
struct MustInterpret {};

// What the functions that are lowered into one graph share.
struct Inlining {
  const Importer& importer;
  Builder& builder;
  // This is null in the step of a counted loop, which can have neither variables nor loops of its own.
  Scope* stage = nullptr;
  // The number of instructions so far.
  size_t instructions = 0;
  // The plain steps that the stage's counted loops take, to lower and to run.
  double loop_work = 0;
  // The stacks and the items that a step has passed to `Scope::collect`.
  std::vector<std::pair<Value, Value>> collected{};
  // If there is a trace, it gets what the lowering depends on. The builder's nodes before `nodes_seen` are accounted
  // for.
  Trace* trace = nullptr;
  size_t nodes_seen = 0;
  // Whether the current instruction has had a loop's steps counted.
  bool has_counted = false;

  // Gives the data of a constant, for `Scope::known`.
  Tensor known(Value value) const;
};

// Lowers one instruction of the graph.
void lower_inlined(Inlining& inlining, size_t function, size_t instruction, Scope& scope);

// Gives the function's results. It gives up on whatever would end the stage or change a variable.
Values lower_callee(Inlining& inlining, size_t function, const Values& arguments, int depth);

// Gives the results of `Scope::loop` as nodes of the stage. It gives up unless constants decide the number of steps,
// each step has the same types, and all of them take so little time that the run need not pause among them.
Values lower_counted_loop(Inlining& inlining, size_t condition, size_t body, Values carried, int depth);

}  // namespace tensorlane
