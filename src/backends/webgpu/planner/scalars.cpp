#include "backends/webgpu/planner/scalars.h"

#include <array>
#include <cstring>

namespace tensorlane::webgpu {

Scalar scalar_of(DType dtype) {
  if (is_float(dtype)) return Scalar::kFloat;
  if (dtype == DType::kUint32) return Scalar::kUnsigned;
  return size_of(dtype) == 8 ? Scalar::kLong : Scalar::kSigned;
}

std::string_view type_name(Scalar scalar) {
  constexpr std::array<std::string_view, 4> kNames{"f32", "i32", "u32", "vec2u"};
  return kNames[static_cast<size_t>(scalar)];
}

Term decode(const Term& word, DType dtype, int64_t bits, const Index& shift) {
  if (bits >= 32) return text("bitcast<", type_name(scalar_of(dtype)), ">(", word, ")");
  const Term field = text("((", word, " >> ", shift, ") & ", (int64_t{1} << bits) - 1, "u)");
  if (dtype == DType::kFloat16) return text("of_half(", field, ")");
  if (dtype == DType::kBFloat16) return text("of_bits(", field, " << 16u)");
  if (range_of(dtype).min == 0) return text("i32", field);
  return text("(bitcast<i32>(", word, " << ", Index(32 - bits) - shift, ") >> ", 32 - bits, "u)");
}

Term encode(const Term& x, DType dtype) {
  if (is_half(dtype)) return text(dtype == DType::kFloat16 ? "to_half(" : "to_bfloat(", x, ")");
  const size_t size = size_of(dtype);
  if (size == 8) return x;
  return size == 4 ? text("bitcast<u32>(", x, ")") : text("(bitcast<u32>(", x, ") & ", size == 1 ? 255 : 65535, "u)");
}

Term scalar_parameter(Shader& shader, const void* owner, int part, const Tensor& scalar) {
  std::array<uint32_t, 2> words{};
  const size_t size = size_of(scalar.dtype());
  std::memcpy(words.data(), scalar.bytes.data(), size);
  const Term low = shader.parameter(owner, 2 * part, words[0]);
  if (size == 8) return shader.let("vec2u(", low, ", ", shader.parameter(owner, 2 * part + 1, words[1]), ")");
  return shader.let(decode(low, scalar.dtype(), 8 * static_cast<int64_t>(size)));
}

Term real_parameter(Shader& shader, const void* owner, int part, double value, const ElementType& element) {
  return scalar_parameter(shader, owner, part, Tensor::filled(element, value));
}

Term Integers::literal(int64_t number) const {
  if (scalar_ == Scalar::kLong) return text("widened(", number, ")");
  return scalar_ == Scalar::kUnsigned ? text(static_cast<uint32_t>(number), "u") : text("i32(", number, ")");
}

Term Integers::apply(std::string_view sign, std::string_view function, const Term& a, const Term& b) const {
  return scalar_ == Scalar::kLong ? text(function, "(", a, ", ", b, ")") : text("(", a, sign, b, ")");
}

Term Integers::wrap(const Term& x) const {
  const auto bits = 8 * static_cast<int64_t>(size_of(dtype_));
  return bits >= 32 ? x : decode(low_word(x), dtype_, bits);
}

Term Integers::low_word(const Term& x) const {
  return scalar_ == Scalar::kLong ? text(x, ".x") : text("bitcast<u32>(", x, ")");
}

Term Integers::to_long(const Term& x) const {
  if (scalar_ == Scalar::kLong) return x;
  return scalar_ == Scalar::kUnsigned ? text("vec2u(", x, ", 0u)") : text("widened(", x, ")");
}

Term Integers::of_long(const Term& x) const {
  return scalar_ == Scalar::kLong ? x : decode(text(x, ".x"), dtype_, 8 * static_cast<int64_t>(size_of(dtype_)));
}

Term Integers::to_float(const Term& x) const { return text(scalar_ == Scalar::kLong ? "of_long(" : "f32(", x, ")"); }

Term Integers::of_float(const Term& x) const {
  if (scalar_ != Scalar::kSigned) return text(scalar_ == Scalar::kLong ? "to_long(" : "to_unsigned(", x, ")");
  if (dtype_ == DType::kInt32) return text("to_signed(", x, ")");
  const auto [least, most] = range_of(dtype_);
  return text("select(i32(clamp(", x, ", ", least, ".0, ", most, ".0)), 0, is_nan(", x, "))");
}

}  // namespace tensorlane::webgpu
