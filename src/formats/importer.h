// What a file format gives the runtime: functions made of instructions, and a way to lower each instruction.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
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
  // There is one entry for each slot. Unless the file gives its data, an entry has at most the type that the file
  // declares.
  std::vector<ConstantTensor> constants;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  std::vector<Instruction> instructions;
};

// An input or an output of a signature.
struct Port {
  std::string name;
  // The port's index among the function's inputs or outputs.
  size_t position = 0;
  // The type that the file declares.
  TensorType type;
  // The shapes that the port may have, with -1 for any size. It is empty if even the rank is unknown.
  std::optional<Shape> pattern;
  // What the file's metadata says, as `Notes` in js/wasm/types.ts.
  Json notes = Json::object();

  // Whether it has a size that the caller chooses.
  bool is_dynamic() const { return pattern != type.shape; }
};

struct Signature {
  // The name is empty if the file names no signatures.
  std::optional<std::string> name;
  size_t function = 0;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

struct Program {
  std::vector<Function> functions;
  // The first signature is the default.
  std::vector<Signature> signatures;
  // Functions that run before anything else, and again on a reset.
  std::vector<size_t> initializers;
  // What the file says of the whole model, as `Metadata` in js/types.ts.
  Json metadata;
  // Whether a run can depend on those before it.
  bool has_state = false;
  // The strings of the constants.
  StringTable strings;
};

// What only an interpreted instruction can use.
class Host {
 public:
  virtual ~Host() = default;
  virtual StringTable& strings() = 0;
  virtual bool is_assigned(size_t variable) = 0;
};

// Makes a variable's first value, and is called only if the variable is new.
using FirstValue = std::function<Tensor()>;

// Where an instruction is lowered: into a stage, or to be interpreted.
//
// `known`, `interpret`, `call` and `loop` may throw to end the stage before this instruction, which is then lowered
// again. So use them before `set` and `store`.
class Scope {
 public:
  virtual ~Scope() = default;

  virtual Builder& builder() = 0;
  virtual Value get(Slot slot) = 0;
  virtual void set(Slot slot, Value value) = 0;

  // Gives the data of a slot on which a shape depends. A stage is compiled for each value that occurs.
  virtual Tensor known(Slot slot) = 0;
  // Makes the instruction be lowered afresh on every run, with each input a constant, so that it folds and nothing is
  // compiled. This is for control flow, and for shapes that depend on data which seldom repeats.
  virtual Host& interpret() = 0;
  // Whether an interpreted instruction gave the slot its value, whose shape may then be new on every run.
  virtual bool is_interpreted(Slot slot) = 0;
  // Gives the results of another function, which is inlined into the stage if it can be, and is otherwise interpreted.
  virtual Values call(size_t function, const Values& arguments) = 0;
  // Replaces `carried` with what `body` makes of it, for as long as `condition` holds for it. The loop becomes part of
  // the stage if constants count its steps, and is otherwise interpreted.
  virtual Values loop(size_t condition, size_t body, const Values& carried) = 0;
  // Asks such a counted loop to give the stack of each step's `item` in place of `stack`, which it carries and which
  // must start empty. Returns false anywhere but in its body.
  virtual bool collect(Value /*stack*/, Value /*item*/) { return false; }
  // Whether a call or a loop has yet to give its results. The lowering must then return without setting anything, and
  // is repeated once the run has done the work. So use one of the two once, and change nothing before.
  virtual bool is_suspended() { return false; }

  // Gives the number of the model's variable with this name. A variable without a first value must be stored before it
  // is loaded. New names are numbered in order.
  virtual size_t variable(const std::string& name, const FirstValue& first) = 0;
  virtual Value load(size_t variable) = 0;
  virtual void store(size_t variable, Value value) = 0;
};

class Importer {
 public:
  virtual ~Importer() = default;
  virtual const Program& program() const = 0;
  // Names an instruction in messages.
  virtual std::string label(size_t function, size_t instruction) const = 0;
  virtual std::string name_of(size_t /*function*/, Slot slot) const { return text(slot); }
  virtual void lower(size_t function, size_t instruction, Scope& scope) const = 0;
};

}  // namespace tensorlane
