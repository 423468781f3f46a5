// One call of MLGraphBuilder, as js/recipe/recipe.ts records it.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "base/json_value.h"
#include "graph/builder.h"

namespace tensorlane::recipe {

struct Operand {
  std::string_view name;
  Value value;
};

using Choices = std::initializer_list<std::string_view>;

// Operands and other arguments are found by the specification's names, whether they were given in place or as options.
// An accessor without a fallback throws if there is none.
class MethodCall {
 public:
  MethodCall(const JsonValue& arguments, std::vector<Operand> operands, DType dtype = {}, uint8_t variant = 0)
      : arguments_(arguments), operands_(std::move(operands)), dtype_(dtype), variant_(variant) {}

  // Of the first operand, before any widening.
  DType dtype() const { return dtype_; }
  // Tells apart the methods that share a lowering.
  template <class Enum>
  Enum variant() const {
    return static_cast<Enum>(variant_);
  }

  Value input() const { return operands_.front().value; }
  Value operand(std::string_view name) const;
  // These two give an omitted value if there is none.
  Value optional(std::string_view name) const;
  Value optional(std::string_view name, const Shape& shape) const;
  Values list(std::string_view name) const;

  const JsonValue* find(std::string_view name) const { return arguments_.find(name); }
  bool flag(std::string_view name, bool fallback = false) const;
  int64_t integer(std::string_view name) const;
  int64_t integer(std::string_view name, int64_t fallback) const;
  Ints integers(std::string_view name) const;
  // As many as the fallback has.
  Ints integers(std::string_view name, const Ints& fallback) const;
  // Of the first operand. It is 0 by default.
  int64_t axis() const;
  // Of the first operand, without repeats.
  Ints axes(const Ints& fallback) const;
  double number(std::string_view name, double fallback) const;
  // A number or a bigint, truncated and saturated if the type is an integer.
  Tensor scalar(std::string_view name, DType dtype, double fallback) const;
  // The first choice is the default.
  std::string_view choice(std::string_view name, Choices choices) const;
  DType data_type(std::string_view name, DType fallback = DType::kFloat32) const;

 private:
  const JsonValue& arguments_;
  std::vector<Operand> operands_;
  DType dtype_;
  uint8_t variant_;
};

// A number is written as the two halves of its bits, since JSON has no NaN, no infinity and no negative 0.
double number_in(const JsonValue& value);
std::string_view choice_in(const JsonValue& value, std::string_view name, Choices choices);

}  // namespace tensorlane::recipe
