// What a file format gives the runtime: functions made of instructions, and a way to lower each instruction.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "graph/builder.h"
#include "graph/string_table.h"

namespace tensorlane {

// A function's tensor, by index.
using Slot = size_t;

struct Instruction {
  std::vector<Slot> reads;
  std::vector<Slot> writes;
};

struct Function {
  // One entry for each slot, empty unless the file gives its data.
  std::vector<ConstantTensor> constants;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  std::vector<Instruction> instructions;
};

// An input or an output of a signature.
struct Port {
  std::string name;
  // Its index among the function's inputs or outputs.
  size_t position = 0;
  // As the file declares it.
  TensorType type;
  // The shapes that it may have, with -1 for any size. Empty if even the rank is unknown.
  std::optional<Shape> pattern;
};

struct Signature {
  // Empty if the file names no signatures.
  std::optional<std::string> name;
  size_t function = 0;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

struct Program {
  std::vector<Function> functions;
  // The first is the default.
  std::vector<Signature> signatures;
  // The first value of each variable. It is empty if the variable must be assigned before it is read.
  std::vector<Tensor> variables;
  // Functions that run before anything else, and again on a reset.
  std::vector<size_t> initializers;
  // The strings of the constants.
  StringTable strings;
};

// What an interpreted instruction can use.
class Host {
 public:
  virtual ~Host() = default;
  virtual std::vector<Tensor> call(size_t function, const std::vector<Tensor>& arguments) = 0;
  virtual StringTable& strings() = 0;
};

// Maps the tensors of an instruction's `reads` to those of its `writes`, whatever their shapes turn out to be.
using HostStep = std::function<std::vector<Tensor>(Host&, const std::vector<Tensor>&)>;

// The stage that is being lowered.
class Scope {
 public:
  virtual ~Scope() = default;

  virtual Builder& builder() = 0;
  virtual Value get(Slot slot) = 0;
  virtual void set(Slot slot, Value value) = 0;

  // The data of a slot, for when a shape depends on it. If this stage has yet to compute it, this throws: the stage
  // ends, and the next one lowers the instruction again. So call it before `set` and `store`.
  virtual Tensor known(Slot slot) = 0;

  virtual Value load(size_t variable) = 0;
  virtual void store(size_t variable, Value value) = 0;

  // Ends the stage, and has `step` run the instruction. This is for control flow, and for results whose shape depends
  // on all of the data.
  virtual void interpret(HostStep step) = 0;
};

class Importer {
 public:
  virtual ~Importer() = default;
  virtual const Program& program() const = 0;
  // Names an instruction in messages.
  virtual std::string label(size_t function, size_t instruction) const = 0;
  virtual void lower(size_t function, size_t instruction, Scope& scope) const = 0;
};

}  // namespace tensorlane
