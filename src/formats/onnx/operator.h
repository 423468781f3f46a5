// What a lowering sees of one node.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "formats/importer.h"
#include "formats/onnx/proto.h"

namespace tensorlane::onnx {

struct Lowering;

inline constexpr Slot kOmitted = SIZE_MAX;

struct NamedAttribute {
  std::string_view name;
  const proto::Attribute* value;
};

// A node with its names resolved. It is one instruction.
struct Step {
  // This is null if the operator is not supported.
  const Lowering* lowering = nullptr;
  // The node that it came from, for messages.
  const proto::Node* node = nullptr;
  int64_t opset = 0;
  std::vector<NamedAttribute> attributes{};
  // The value of its attribute that is a tensor, if it has one.
  ConstantTensor tensor{};
  // A sequence takes two places: see operators/sequence.cpp.
  std::vector<Slot> inputs{};
  std::vector<Slot> outputs{};
  // Control flow has these: the functions that it calls, and the sizes of the groups that its inputs come in.
  std::vector<size_t> functions{};
  std::vector<size_t> groups{};

  // It is kept once it has been made, since each new shape asks for it again.
  mutable std::string label{};

  // Gives null if the step has no such attribute.
  const proto::Attribute* find(std::string_view name) const;
};

// Every accessor throws if the node lacks what is asked for.
//
// A lowering computes float16 and bfloat16 as float32. `input` widens them, and `finish` narrows each float32 result if
// the first float among the inputs was narrow. A row that is marked `kAsStored` has neither done for it.
class Operator {
 public:
  Operator(const Step& step, Scope& scope);

  Scope& scope() const { return scope_; }
  const Step& step() const { return step_; }
  // The version of the operator's domain that the model asks for.
  int64_t opset() const { return step_.opset; }

  size_t input_count() const { return step_.inputs.size(); }
  bool has_input(size_t i) const { return i < input_count() && step_.inputs[i] != kOmitted; }
  Value input(size_t i) const;
  Value optional_input(size_t i) const { return has_input(i) ? input(i) : Value(); }
  Values inputs() const;
  // Gives an input without widening it.
  Value stored_input(size_t i) const { return scope_.get(input_slot(i)); }

  // Gives the data of an input that decides a shape. If it is computed at run time, the stage ends here: see
  // Scope::known.
  Tensor known(size_t i) const { return scope_.known(input_slot(i)); }
  Ints ints(size_t i) const;
  Reals reals(size_t i) const;
  // These two take an input of one element.
  int64_t integer(size_t i) const;
  double real(size_t i) const;
  // Reads an integer that chooses among things, so that what is built for one value says nothing about the next.
  int64_t choice(size_t i) const;
  // Makes the operator interpreted, unless those of these inputs that it has are constants: see Scope::interpret.
  void interpret_unless_constant(std::initializer_list<size_t> inputs) const;

  bool has(const char* name) const { return find(name) != nullptr; }
  int64_t get_int(const char* name) const;
  int64_t get_int(const char* name, int64_t otherwise) const { return has(name) ? get_int(name) : otherwise; }
  bool get_flag(const char* name, bool otherwise = false) const { return get_int(name, otherwise ? 1 : 0) != 0; }
  double get_float(const char* name, float otherwise) const;
  std::string_view get_string(const char* name) const;
  // Gives the position of a string among the choices, of which the first is the default. It refuses any other by name.
  size_t get_choice(const char* name, std::initializer_list<const char*> choices) const;
  DType get_dtype(const char* name, DType otherwise) const;
  // A list that is absent is empty.
  const Ints& get_ints(const char* name) const { return list(name, proto::Attribute::Kind::kInts).ints; }
  const Reals& get_floats(const char* name) const { return list(name, proto::Attribute::Kind::kFloats).floats; }
  const proto::Names& get_strings(const char* name) const {
    return list(name, proto::Attribute::Kind::kStrings).strings;
  }
  // Reads a list that was an attribute, and is an optional input in later opsets.
  Ints get_ints_or_input(const char* name, size_t i) const { return has_input(i) ? ints(i) : get_ints(name); }

  size_t output_count() const { return step_.outputs.size(); }
  bool has_output(size_t i) const { return i < output_count() && step_.outputs[i] != kOmitted; }

  // Gives the outputs their values. Those that the node does not ask for are dropped, and may be omitted.
  void finish(const Values& outputs) const;

 private:
  Slot input_slot(size_t i) const;
  const proto::Attribute* find(const char* name) const;
  const proto::Attribute& require(const char* name, proto::Attribute::Kind kind) const;
  const proto::Attribute& list(const char* name, proto::Attribute::Kind kind) const;

  const Step& step_;
  Scope& scope_;
};

}  // namespace tensorlane::onnx
