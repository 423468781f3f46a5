// Operators that change the type of elements.
#include "formats/onnx/lowering.h"
#include "formats/onnx/tensors.h"

namespace tensorlane::onnx {
namespace {

// A cast to a 16-bit float always rounds. A cast from one may see the precision that the operator before it had.
Value cast_to(Builder& b, Value x, DType dtype) {
  if (x.dtype() == dtype) return x;
  // The standard's cases, its text and onnxruntime differ on the values that do not fit.
  if (dtype == DType::kInt4 || dtype == DType::kUint4) unsupported("a cast to ", dtype, " is not supported");
  return b.convert(b.widen(x), dtype);
}

Value cast(Builder& b, const Operator& op) { return cast_to(b, op.input(0), dtype_of(op.get_int("to"))); }

Value cast_like(Builder& b, const Operator& op) { return cast_to(b, op.input(0), op.input(1).dtype()); }

Value bit_cast(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const DType to = dtype_of(op.get_int("to"));
  for (const DType dtype : {x.dtype(), to}) {
    if (dtype == DType::kInt4 || dtype == DType::kUint4) unsupported("it is not supported for ", dtype);
  }
  if (size_of(to) != size_of(x.dtype())) malformed("cannot read ", x.dtype(), " as ", to);
  // Kernels take a bool to be 0 or 1.
  return to == DType::kBool ? b.convert(x, to) : b.reinterpret(x, to);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"BitCast", bit_cast, Lowering::kAsStored},
    {"Cast", cast, Lowering::kAsStored},
    {"CastLike", cast_like, Lowering::kAsStored},
});

}  // namespace

Family cast_operators() { return kOperators; }

}  // namespace tensorlane::onnx
