#pragma once

#include <optional>
#include <vector>

#include "formats/importer.h"
#include "runtime/frame.h"

namespace tensorlane {

// The run, as an interpreted instruction sees it.
class Caller : public Host {
 public:
  // Asks for a call, or with a condition for a loop. It gives nothing at first, and `is_suspended` turns true. It gives
  // the results when the instruction is lowered again.
  virtual std::vector<Tensor> transfer(size_t body, std::optional<size_t> condition, const Values& arguments) = 0;
  virtual bool is_suspended() const = 0;
};

// Runs one instruction by lowering it with constants for its inputs: see Scope::interpret.
void interpret(const Importer& importer, size_t function, size_t instruction, Frame& frame, Caller& caller,
               bool is_exact);

}  // namespace tensorlane
