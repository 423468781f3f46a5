// Operators that change how numbers are stored.
#include <cmath>
#include <limits>

#include "formats/tflite/lowering.h"
#include "formats/tflite/tensors.h"
#include "graph/shape_rules.h"
#include "ops/complex.h"

namespace tensorlane::tflite {
namespace {

Value rescale(Builder& b, const Operator& op) {
  const auto scaled = [&](const ElementType& element, const fb::Tensor& tensor) {
    return element.dtype() == DType::kInt32 ? read_scaled_element(op.file(), tensor) : element;
  };
  const Value x = b.reinterpret(op.input(0), scaled(op.input(0).element(), op.stored_input(0)));
  const ElementType element = scaled(op.declared_output().element, op.stored_output());
  if (!x.element().is_real() || !element.is_real())
    unsupported("cannot convert ", x.element(), " to ", element, " without a scale");
  return b.convert(x, element);
}

// It ignores scales.
Value cast(Builder& b, const Operator& op) {
  Value x = b.reinterpret(op.input(0), op.input(0).dtype());
  const DType dtype = op.declared_output().dtype();
  if (x.dtype() == dtype) return x;
  Value imaginary;
  if (is_complex(x.dtype())) {
    const auto parts = split_complex(b, x);
    x = parts[0];
    imaginary = parts[1];
  }
  if (is_complex(dtype)) {
    const DType part = dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
    return join_complex(b, b.convert(x, part), imaginary ? b.convert(imaginary, part) : b.zeros({part, x.shape()}));
  }
  // LiteRT makes NaN the largest integer.
  if (is_float(x.dtype()) && is_integer(dtype)) {
    x = b.select(b.binary(BinaryOp::kEqual, x, x), x, b.scalar(std::numeric_limits<double>::infinity(), x.dtype()));
  }
  return b.convert(x, dtype);
}

// Between types of different sizes, the last axis counts the smaller elements.
Value bitcast(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const DType dtype = op.declared_output().dtype();
  if (x.dtype() == DType::kInt4 || dtype == DType::kInt4 || dtype == DType::kBool)
    unsupported("cannot read ", x.dtype(), " as ", dtype);
  Shape shape = x.shape();
  if (size_of(dtype) < size_of(x.dtype())) shape.push_back(static_cast<int64_t>(size_of(x.dtype()) / size_of(dtype)));
  if (size_of(dtype) > size_of(x.dtype())) shape = reduce_shape(shape, {-1}, false);
  return b.reinterpret(x, {dtype, shape});
}

// Sparse constants are expanded whenever they are read.
Value densify(Builder& /*b*/, const Operator& op) { return op.input(0); }

// The range is moved so that 0 is one of its steps.
Value fake_quant(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::FakeQuantOptions>();
  if (options.num_bits() < 2 || options.num_bits() > 16 || !(options.min() < options.max())) {
    malformed("cannot quantize from ", double{options.min()}, " to ", double{options.max()}, " in ", options.num_bits(),
              " bits");
  }
  const auto steps = static_cast<float>((1 << options.num_bits()) - (options.narrow_range() ? 2 : 1));
  const float scale = (options.max() - options.min()) / steps;
  const float zero_point = std::clamp(std::round(-options.min() / scale), 0.F, steps);
  const Bounds range{-zero_point * scale, (steps - zero_point) * scale};
  const Value low = b.scalar(range.min);
  const Value position = b.div(b.sub(b.clamp(op.input(0), range), low), b.scalar(scale));
  return b.add(b.mul(b.unary(UnaryOp::kFloor, b.add(position, b.scalar(0.5))), b.scalar(scale)), low);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::BITCAST, bitcast},
    {Code::CAST, cast},
    {Code::DENSIFY, densify},
    {Code::DEQUANTIZE, rescale},
    {Code::FAKE_QUANT, fake_quant},
    {Code::QUANTIZE, rescale},
});

}  // namespace

Family cast_operators() { return kOperators; }

}  // namespace tensorlane::tflite
