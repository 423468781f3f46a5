// One call of MLGraphBuilder, as js/recipe/recipe.ts records it.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "graph/builder.h"

namespace tensorlane::recipe {

// These are tables of schema/recipe.fbs.
namespace fb {
struct Argument;
struct Arguments;
}  // namespace fb

struct Operand {
  std::string_view name;
  Value value;
};

using Choices = std::initializer_list<std::string_view>;

// Operands and other arguments are found by the specification's names, whether they were positional or options. An
// accessor without a fallback throws if the argument is missing.
class MethodCall {
 public:
  MethodCall(const fb::Arguments& arguments, std::vector<Operand> operands, DType dtype = {}, uint8_t variant = 0)
      : arguments_(arguments), operands_(std::move(operands)), dtype_(dtype), variant_(variant) {}

  // The first operand's type, before any widening.
  DType dtype() const { return dtype_; }
  // Tells apart the methods that share a lowering.
  template <class Enum>
  Enum variant() const {
    return static_cast<Enum>(variant_);
  }

  Value input() const { return operands_.front().value; }
  Value operand(std::string_view name) const;
  // These two give an omitted value if there is no such operand.
  Value optional(std::string_view name) const;
  Value optional(std::string_view name, const Shape& shape) const;
  Values list(std::string_view name) const;

  // Gives null if the argument was left out.
  const fb::Argument* find(std::string_view name) const;
  bool is_list(std::string_view name) const;
  bool flag(std::string_view name, bool fallback = false) const;
  int64_t integer(std::string_view name) const;
  int64_t integer(std::string_view name, int64_t fallback) const;
  int64_t signed_integer(std::string_view name, int64_t fallback) const;
  Ints integers(std::string_view name) const;
  // The list must be as long as the fallback.
  Ints integers(std::string_view name, const Ints& fallback) const;
  // Gives the argument "axis", an axis of the first operand. It is 0 by default.
  int64_t axis() const;
  // Gives the argument "axes", which are axes of the first operand without repeats.
  Ints axes(const Ints& fallback) const;
  double number(std::string_view name, double fallback) const;
  std::vector<double> numbers(std::string_view name) const;
  // Gives a number or a bigint, truncated and saturated if the type is an integer.
  Tensor scalar(std::string_view name, DType dtype, double fallback) const;
  // The default is the empty string.
  std::string_view string(std::string_view name) const;
  std::vector<std::string_view> strings(std::string_view name) const;
  // Gives the members of an argument that is a dictionary, as a call without operands.
  MethodCall dictionary(std::string_view name) const;
  // The first choice is the default.
  std::string_view choice(std::string_view name, Choices choices) const;
  DType data_type(std::string_view name, DType fallback = DType::kFloat32) const;

 private:
  const fb::Argument& argument(std::string_view name) const;

  const fb::Arguments& arguments_;
  std::vector<Operand> operands_;
  DType dtype_;
  uint8_t variant_;
};

// Throws unless `given` is one of the choices. `name` says in the message what it is.
std::string_view choice_in(std::string_view given, std::string_view name, Choices choices);

}  // namespace tensorlane::recipe
