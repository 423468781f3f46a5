// What a lowering sees of one operator in a file.
#pragma once

#include <span>
#include <vector>

#include "formats/tflite/file.h"
#include "graph/importer.h"

namespace tensorlane::tflite {

using Activation = fb::ActivationFunctionType;

// Every accessor throws if the operator lacks what is asked for.
class Operator {
 public:
  // `declared` has the types of the subgraph's tensors. The operator's indices are known to be within it.
  Operator(const fb::Operator& op, std::span<const TensorType> declared, Scope& scope)
      : op_(op), declared_(declared), scope_(scope) {}

  size_t input_count() const { return length_of(op_.inputs()); }
  bool has_input(size_t i) const { return i < input_count() && op_.inputs()->Get(i) >= 0; }
  Value input(size_t i) const { return scope_.get(input_slot(i)); }
  Value optional_input(size_t i) const { return has_input(i) ? input(i) : Value(); }
  Values inputs() const;

  // The data of an input that decides a shape. If it is computed at run time, the stage ends here: see Scope::known.
  Tensor known(size_t i) const { return scope_.known(input_slot(i)); }
  Ints ints(size_t i) const;
  // Also checks how many there are.
  Ints ints(size_t i, size_t count) const;
  int64_t integer(size_t i) const { return ints(i, 1)[0]; }

  size_t output_count() const { return length_of(op_.outputs()); }
  const TensorType& declared_output(size_t i = 0) const;
  // The first output's element type, bounded by a fused activation.
  Result result(Activation activation = Activation::NONE) const;

  // An operator without options has the defaults.
  template <class Options>
  const Options& options() const {
    const bool present = op_.builtin_options_type() == fb::BuiltinOptionsTraits<Options>::enum_value;
    return *static_cast<const Options*>(table_or_empty(present ? op_.builtin_options() : nullptr));
  }
  std::span<const uint8_t> custom_options() const;

  // Gives the outputs their values.
  void finish(const Values& outputs) const;

 private:
  static const void* table_or_empty(const void* table);
  Slot input_slot(size_t i) const;

  const fb::Operator& op_;
  std::span<const TensorType> declared_;
  Scope& scope_;
};

}  // namespace tensorlane::tflite
