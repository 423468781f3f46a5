// What a lowering sees of one operator in a file.
#pragma once

#include <span>
#include <vector>

#include "formats/importer.h"
#include "formats/tflite/file.h"

namespace tensorlane::tflite {

using Activation = fb::ActivationFunctionType;

// Gives a fused activation as bounds. Throws for an activation that is more than a clamp.
Bounds bounds_of(Activation activation);

// A subgraph, with the types that its tensors declare.
struct Subgraph {
  const File* file = nullptr;
  size_t index = 0;
  std::vector<TensorType> declared;
  // Whether each tensor keeps its value from run to run.
  std::vector<bool> is_state;
  // Whether the operators take and give images as NCHW, which only Circle's can.
  bool channels_first = false;

  const fb::Tensor& tensor(int64_t slot) const { return entry(file->subgraph(index).tensors(), slot, "tensor"); }
};

// Every accessor throws if the operator lacks what is asked for.
class Operator {
 public:
  // The indices of the operator's inputs and outputs are known to be within the subgraph.
  Operator(const Subgraph& subgraph, size_t position, Scope& scope);

  Scope& scope() const { return scope_; }
  const File& file() const { return *subgraph_.file; }
  OperatorCode code() const { return file().code_of(op_); }
  int32_t version() const { return code().version; }

  // These make a lowering see something other than what the file says. Use them on a copy, and not on the operator that
  // will `finish`.
  void replace_input(size_t i, Value value);
  void replace_output(size_t i, const TensorType& type);

  size_t input_count() const { return length_of(op_.inputs()); }
  bool has_input(size_t i) const { return i < input_count() && op_.inputs()->Get(i) >= 0; }
  Value input(size_t i) const;
  Value optional_input(size_t i) const { return has_input(i) ? input(i) : Value(); }
  Values inputs() const;
  const TensorType& declared_input(size_t i) const { return subgraph_.declared[input_slot(i)]; }
  // Gives the file's own table, for what an input's type does not say.
  const fb::Tensor& stored_input(size_t i) const { return subgraph_.tensor(input_slot(i)); }
  bool has_interpreted_input() const;
  // Whether an input or an output is of type VARIANT.
  bool has_lists() const;

  // Gives the data of an input that decides a shape. If it is computed at run time, the stage ends here: see
  // Scope::known.
  Tensor known(size_t i) const;
  Ints ints(size_t i) const;
  // This also checks how many integers there are.
  Ints ints(size_t i, size_t count) const;
  int64_t integer(size_t i) const { return ints(i, 1)[0]; }
  // Makes the operator interpreted, unless these inputs are constants: see Scope::interpret.
  void interpret_unless_constant(std::initializer_list<size_t> inputs) const;

  size_t output_count() const { return length_of(op_.outputs()); }
  const TensorType& declared_output(size_t i = 0) const;
  const fb::Tensor& stored_output(size_t i = 0) const { return subgraph_.tensor(output_slot(i)); }
  // The first output's element type, bounded by a fused activation.
  Result result(Activation activation = Activation::NONE) const;
  std::vector<ElementType> intermediates() const;

  template <class Options>
  const Options& options() const {
    return options_of<Options>(op_);
  }
  std::span<const uint8_t> custom_options() const { return subgraph_.file->custom_options(op_); }

  // Assigns a new value to an input that holds state.
  void update(size_t i, Value value) const;
  // Gives the number of a variable that belongs to this operator alone. The operator's row in the table must be marked
  // as stateful.
  size_t own_variable(const TensorType& type, const FirstValue& first) const;
  // This variable starts as zeros.
  size_t own_variable(const TensorType& type) const;

  // Gives the outputs their values.
  void finish(const Values& outputs) const;

 private:
  int32_t input_slot(size_t i) const;
  int32_t output_slot(size_t i) const;
  size_t variable_of(Slot slot) const;
  void assign(Slot slot, Value value) const;

  const Subgraph& subgraph_;
  size_t position_;
  const fb::Operator& op_;
  Scope& scope_;
  Values replaced_inputs_;
  std::vector<TensorType> replaced_outputs_;
};

}  // namespace tensorlane::tflite
