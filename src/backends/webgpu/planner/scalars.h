// How a shader holds one element, and how that is stored.
#pragma once

#include <string_view>

#include "backends/webgpu/planner/shader.h"

namespace tensorlane::webgpu {

// Every float is an f32, and a bool or an integer of up to 32 bits is an i32, except for uint32.
enum class Scalar : uint8_t { kFloat, kSigned, kUnsigned, kLong };

Scalar scalar_of(DType dtype);
std::string_view type_name(Scalar scalar);

// Gives the element whose `bits` start at bit `shift` of a u32. An int64 comes as a vec2u.
Term decode(const Term& word, DType dtype, int64_t bits, const Index& shift = 0);
// Gives an element's bits as a u32, or as a vec2u for an int64.
Term encode(const Term& x, DType dtype);

// Passes the one element of a tensor as a parameter.
Term scalar_parameter(Shader& shader, const void* owner, int part, const Tensor& scalar);
Term real_parameter(Shader& shader, const void* owner, int part, double value, const ElementType& element = {});

// The arithmetic of one integer type. Its results may be out of a narrow type's range until they are wrapped.
class Integers {
 public:
  explicit Integers(DType dtype) : dtype_(dtype), scalar_(scalar_of(dtype)) {}

  Term literal(int64_t number) const;
  Term add(const Term& a, const Term& b) const { return apply(" + ", "long_add", a, b); }
  Term sub(const Term& a, const Term& b) const { return apply(" - ", "long_sub", a, b); }
  Term mul(const Term& a, const Term& b) const { return apply(" * ", "long_mul", a, b); }
  Term div(const Term& a, const Term& b) const { return apply(" / ", "long_div", a, b); }
  // These three give a bool.
  Term less(const Term& a, const Term& b) const { return apply(" < ", "long_less", a, b); }
  Term is_negative(const Term& x) const { return less(x, literal(0)); }
  static Term equal(const Term& a, const Term& b) { return text("all(", a, " == ", b, ")"); }
  Term max(const Term& a, const Term& b) const { return choose(less(a, b), b, a); }
  Term min(const Term& a, const Term& b) const { return choose(less(b, a), b, a); }

  Term wrap(const Term& x) const;
  Term low_word(const Term& x) const;
  Term to_long(const Term& x) const;
  Term of_long(const Term& x) const;
  Term to_float(const Term& x) const;
  // Truncates and saturates. NaN becomes 0.
  Term of_float(const Term& x) const;

 private:
  Term apply(std::string_view sign, std::string_view function, const Term& a, const Term& b) const;

  DType dtype_;
  Scalar scalar_;
};

}  // namespace tensorlane::webgpu
