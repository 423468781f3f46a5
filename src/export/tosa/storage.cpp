#include "export/tosa/storage.h"

#include <algorithm>

#include "base/error.h"

namespace tensorlane::tosa {
namespace {

// The factor 1, with a shift that leaves room for any input.
FixedPoint unit() { return FixedPoint(1.); }

struct Scaling {
  int64_t input_zero = 0;
  int64_t output_zero = 0;
  bool input_unsigned = false;
  bool output_unsigned = false;
};

Term emit_rescale(Term x, std::span<const FixedPoint> factors, Type type, const Scaling& scaling) {
  const bool wide = x.type() == Type::INT48;
  Ints multipliers;
  Ints shifts;
  for (const FixedPoint& factor : factors) {
    multipliers.push_back(wide ? factor.narrow_multiplier() : factor.multiplier);
    // A shift limits the input, and a channel whose factor is 0 often has a huge bias.
    shifts.push_back(factor.multiplier == 0 ? 32 : (wide ? 15 : 31) - factor.shift);
    if (shifts.back() < 2)
      unsupported("its scales differ by a factor of 2^", factor.shift, ", which RESCALE cannot apply");
  }
  // Up to a shift of 31, single and double rounding give the same result, and single rounding needs no extension.
  const bool twice = !wide && std::ranges::max(shifts) > 31;
  Writer& w = x.writer();
  const Shape channels{std::ssize(factors)};
  const Terms operands{x, constant(w, wide ? Type::INT16 : Type::INT32, channels, multipliers),
                       constant(w, Type::INT8, channels, shifts), constant(w, x.type(), {1}, {scaling.input_zero}),
                       constant(w, type, {1}, {scaling.output_zero})};
  const auto attribute = fb::CreateRescaleAttribute(
      w.file(), !wide, twice ? fb::RoundingMode::DOUBLE_ROUND : fb::RoundingMode::SINGLE_ROUND, factors.size() > 1,
      scaling.input_unsigned, scaling.output_unsigned);
  return w.emit(Code::RESCALE, operands, type, x.shape(), attribute.Union());
}

// Clamps the input, because RESCALE is undefined where its result would exceed about 2^29. That needs a large factor,
// such as that of a layer whose output was always 0 in calibration.
Term within_reach(Term x, std::span<const FixedPoint> factors) {
  if (x.type() != Type::INT32 || std::ranges::max(factors, {}, &FixedPoint::shift).shift < 5) return x;
  Ints limits;
  for (const FixedPoint& factor : factors)
    limits.push_back((int64_t{1} << (30 - std::clamp(factor.shift, -1, 29))) - 1);
  const Term limit = factors.size() > 1 ? constant(x.writer(), Type::INT32, {std::ssize(limits)}, limits)
                                        : Operand(static_cast<double>(limits[0])).beside(x);
  return maximum(minimum(x, limit), 0 - limit);
}

Term change_sign(Term x, const Scaling& scaling) { return emit_rescale(x, std::array{unit()}, Type::INT8, scaling); }

}  // namespace

IntegerRange range_of(Type type) {
  return range_of(type == Type::INT8 ? DType::kInt8 : type == Type::INT16 ? DType::kInt16 : DType::kInt32);
}

Type type_of(DType dtype) {
  switch (dtype) {
    case DType::kBool: return Type::BOOL;
    case DType::kInt4:
    case DType::kInt8:
    case DType::kUint8: return Type::INT8;
    case DType::kInt16: return Type::INT16;
    case DType::kInt32:
    case DType::kInt64: return Type::INT32;
    case DType::kFloat16: return Type::FP16;
    case DType::kBFloat16: return Type::BF16;
    case DType::kFloat32: return Type::FP32;
    default: unsupported("TOSA has no ", dtype, " tensors");
  }
}

int64_t held(int64_t stored, DType dtype) { return dtype == DType::kUint8 ? stored - 128 : stored; }

Term constant(Writer& w, const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  const Type type = type_of(dtype);
  if (dtype != DType::kUint8 && dtype != DType::kInt64 && dtype != DType::kBool)
    return w.constant(type, tensor.shape(), tensor.bytes);
  Ints values = read_integers(tensor);
  for (int64_t& value : values) {
    if (value < INT32_MIN || value > INT32_MAX)
      unsupported("TOSA has no int64 tensors, and ", value, " does not fit int32");
    value = dtype == DType::kBool ? static_cast<int64_t>(value != 0) : held(value, dtype);
  }
  return constant(w, type, tensor.shape(), values);
}

Term from_port(Term x, DType dtype) {
  return dtype == DType::kUint8 ? change_sign(x, {.output_zero = -128, .input_unsigned = true}) : x;
}

Term to_port(Term x, DType dtype) {
  return dtype == DType::kUint8 ? change_sign(x, {.input_zero = -128, .output_unsigned = true}) : x;
}

Term rescale(Term x, std::span<const FixedPoint> factors, Type type, int64_t input_zero, int64_t output_zero) {
  return emit_rescale(x, factors, type, {input_zero, output_zero});
}

Term rescale(Term x, FixedPoint factor, Type type, int64_t input_zero, int64_t output_zero) {
  return rescale(x, {&factor, 1}, type, input_zero, output_zero);
}

Term centered(Term x, const ElementType& element) {
  const int64_t zero = held_zero(element);
  if (zero == 0) return cast(x, Type::INT32);
  if (x.type() == Type::INT8) return rescale(x, unit(), Type::INT32, zero);
  return cast(x, Type::INT32) - static_cast<double>(zero);
}

Term wrapped(Term x, DType dtype) {
  if (dtype == DType::kInt4) unsupported("TOSA cannot compute with int4");
  const Term narrow = cast(x, type_of(dtype));
  return dtype == DType::kUint8 ? apply(Code::BITWISE_XOR, narrow, -128) : narrow;
}

Term requantize(Term x, std::span<const FixedPoint> factors, const ElementType& element, Bounds bounds) {
  const Type type = type_of(element.dtype());
  const int64_t zero = held_zero(element);
  if (type != Type::INT32) x = within_reach(x, factors);
  if (type == Type::INT8 || zero == 0) return bounded(rescale(x, factors, type, 0, zero), element, bounds);
  return saturated(rescale(x, factors, Type::INT32), element, bounds);
}

Term requantize(Term x, FixedPoint factor, const ElementType& element, Bounds bounds) {
  return requantize(x, {&factor, 1}, element, bounds);
}

Term saturated(Term x, const ElementType& element, Bounds bounds) {
  const auto [min, max] = stored_range(element, bounds);
  const double zero = element.zero_point();
  const auto within = [&](int64_t stored) {
    return std::clamp<double>(static_cast<double>(stored) - zero, INT32_MIN, INT32_MAX);
  };
  x = clamp(x, within(min), within(max));
  if (held_zero(element) != 0) x = x + static_cast<double>(held_zero(element));
  return cast(x, type_of(element.dtype()));
}

Term bounded(Term x, const ElementType& element, Bounds bounds) {
  if (is_float(element.dtype())) return bounds.is_open() ? x : clamp(x, bounds.min, bounds.max);
  if (x.type() == Type::BOOL) return x;
  const IntegerRange whole = range_of(x.type());
  const auto within = [&](int64_t stored) { return std::clamp(held(stored, element.dtype()), whole.min, whole.max); };
  const auto [min, max] = stored_range(element, bounds);
  if (IntegerRange{within(min), within(max)} == whole) return x;
  return clamp(x, static_cast<double>(within(min)), static_cast<double>(within(max)));
}

}  // namespace tensorlane::tosa
