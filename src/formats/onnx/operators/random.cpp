// Operators that draw random numbers. The standard leaves the generator open, so a seed gives the same numbers on each
// load, but not those of another runtime.
#include <unistd.h>

#include <bit>
#include <numbers>

#include "formats/onnx/operators/formulas.h"

namespace tensorlane::onnx {
namespace {

// SplitMix64. Each node keeps its state in a variable, and the state 0 asks for a new seed from the platform.
void draw_fractions(Tensors in, Tensors out) {
  uint64_t state = in[0].bytes.as<uint64_t>()[0];
  if (state == 0 && getentropy(&state, sizeof state) != 0)
    fail(ErrorCode::kBackendFailed, "the platform has no source of randomness");
  for (float& fraction : out[0].bytes.as<float>()) {
    uint64_t bits = state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    fraction = (static_cast<float>((bits ^ bits >> 31) >> 41) + 0.5F) * 0x1p-23F;
  }
  out[1].bytes.as<uint64_t>()[0] = state;
}

// Gives float32 numbers between 0 and 1, and never either. A lowering may call it once.
Value fractions(Builder& b, const Operator& op, const Shape& shape) {
  const TensorType state{DType::kInt64, {1}};
  const Ints seed{op.has("seed") ? std::bit_cast<int64_t>(op.get_float("seed", 0)) | 1 : 0};
  const size_t variable = op.scope().variable(text("random ", reinterpret_cast<uintptr_t>(&op.step())),
                                              [&] { return Tensor::of_integers(state, seed); });
  const Values results = b.opaque({op.scope().load(variable)}, {{DType::kFloat32, shape}, state}, draw_fractions);
  op.scope().store(variable, results[1]);
  return results[0];
}

// The operators that end in "Like" take the shape, and by default the type, of their input.
TensorType type_to_draw(const Operator& op) {
  if (op.has_input(0)) return {op.get_dtype("dtype", op.input(0).dtype()), op.input(0).shape()};
  return {op.get_dtype("dtype", DType::kFloat32), op.get_ints("shape")};
}

Value spread(Builder& b, Value x, double factor, double offset, const TensorType& type) {
  return b.convert(b.add(times(b, b.reshape(x, type.shape), factor), b.scalar(offset)), type.element);
}

Value uniform(Builder& b, const Operator& op) {
  const TensorType type = type_to_draw(op);
  const double low = op.get_float("low", 0);
  return spread(b, fractions(b, op, type.shape), op.get_float("high", 1) - low, low, type);
}

// This is the Box-Muller transform.
Value normal(Builder& b, const Operator& op) {
  const TensorType type = type_to_draw(op);
  const Value pairs = fractions(b, op, {2, element_count(type.shape)});
  const Value radius = b.unary(UnaryOp::kSqrt, times(b, b.unary(UnaryOp::kLog, b.slice_axis(pairs, 0, 0, 1)), -2));
  const Value cosine = b.unary(UnaryOp::kCos, times(b, b.slice_axis(pairs, 0, 1, 1), 2 * std::numbers::pi));
  return spread(b, b.mul(radius, cosine), op.get_float("scale", 1), op.get_float("mean", 0), type);
}

Value bernoulli(Builder& b, const Operator& op) {
  const TensorType type = type_to_draw(op);
  return b.convert(b.binary(BinaryOp::kLess, fractions(b, op, type.shape), op.input(0)), type.element);
}

// The class whose logit is largest after Gumbel noise is added has the distribution of their softmax.
Value multinomial(Builder& b, const Operator& op) {
  const auto [rows, classes] = op.input(0).dims<2>();
  Value noise = fractions(b, op, {rows, op.get_int("sample_size", 1), classes});
  for (int i = 0; i < 2; ++i) noise = b.unary(UnaryOp::kNeg, b.unary(UnaryOp::kLog, noise));
  return b.arg_extreme(b.add(noise, b.expand_dims(op.input(0), 1)), 2, true, op.get_dtype("dtype", DType::kInt32));
}

Values dropout(Builder& b, const Operator& op) {
  if (op.has_input(2) && read_condition(op.known(2)) && (!op.has_input(1) || op.real(1) != 0))
    unsupported("training mode is not supported");
  const Value x = op.input(0);
  if (!op.has_output(1)) return {x};
  return {x, b.broadcast(b.scalar(1, op.opset() < 10 ? x.dtype() : DType::kBool), x.shape())};
}

constexpr int kDraws = Lowering::kRandom | Lowering::kAsStored;

constexpr auto kOperators = std::to_array<Lowering>({
    {"Bernoulli", bernoulli, kDraws},
    {"Dropout", dropout},
    {"Multinomial", multinomial, kDraws},
    {"RandomNormal", normal, kDraws},
    {"RandomNormalLike", normal, kDraws},
    {"RandomUniform", uniform, kDraws},
    {"RandomUniformLike", uniform, kDraws},
});

}  // namespace

Family random_operators() { return kOperators; }

}  // namespace tensorlane::onnx
