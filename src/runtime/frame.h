// Where tensors are kept between stages.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "formats/importer.h"
#include "runtime/row_store.h"

namespace tensorlane {

// What a slot or a variable holds. It has only a type while a model is examined without being run.
struct Cell {
  Tensor tensor;
  // This is set instead of the tensor's bytes if a stage folded the value, so that later stages see a constant too.
  std::shared_ptr<const Constant> constant{};
  // This is set instead of the tensor's bytes if it is a cache that a growing stage can extend in place.
  SharedRows rows{};
  bool assigned = true;
  bool interpreted = false;
  // Whether a run's inputs decided its shape, or its data if it is a constant. If so, they get the blame for a misfit.
  bool follows_input = false;

  static Cell unassigned() { return {.tensor = {}, .assigned = false}; }
  Tensor data() const;
  // Replaces the rows by a tensor in the ordinary layout.
  void settle();
};

// The names and first values of a model's variables. It grows as instructions are lowered.
struct VariableTable {
  std::map<std::string, size_t> numbers;
  std::vector<Cell> firsts;
};

// One session's variables. Copying them shares their data, which changes only as a StagePermit allows.
class Variables {
 public:
  explicit Variables(VariableTable& table) : table_(&table) {}

  size_t declare(const std::string& name, const FirstValue& first);
  size_t size() const { return table_->firsts.size(); }
  // Throws if there is no such variable.
  Cell& operator[](size_t number);

 private:
  VariableTable* table_;
  std::deque<Cell> cells_;
};

// A slot of the function, or a variable of the model.
struct Location {
  size_t index;
  bool is_variable = false;
};

// The cells that one call of a function sees.
struct Frame {
  std::vector<Cell> slots;
  Variables& variables;

  Cell& operator[](Location at) { return at.is_variable ? variables[at.index] : slots[at.index]; }
  // Throws if the cell has no value.
  const Cell& read(Location at);
};

}  // namespace tensorlane
