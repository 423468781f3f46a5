#include <algorithm>

#include "formats/tflite/lowering.h"
#include "ops/complex.h"

namespace tensorlane::tflite {
namespace {

template <UnaryOp kOp>
Value unary(Builder& b, const Operator& op) {
  return b.unary(kOp, op.input(0), op.result());
}

template <Activation kActivation>
Value relu(Builder& b, const Operator& op) {
  return b.unary(UnaryOp::kClamp, op.input(0), op.result(kActivation));
}

Value relu_0_to_1(Builder& b, const Operator& op) {
  return b.unary(UnaryOp::kClamp, op.input(0), {op.result().element, {0, 1}});
}

Value leaky_relu(Builder& b, const Operator& op) {
  return b.unary({UnaryOp::kLeakyRelu, op.options<fb::LeakyReluOptions>().alpha()}, op.input(0), op.result());
}

Value gelu(Builder& b, const Operator& op) {
  return b.unary(op.options<fb::GeluOptions>().approximate() ? UnaryOp::kGeluTanh : UnaryOp::kGelu, op.input(0),
                 op.result());
}

template <BinaryOp kOp>
Value binary(Builder& b, const Operator& op) {
  return b.binary(kOp, op.input(0), op.input(1), op.result());
}

template <BinaryOp kOp, class Options>
Value activated(Builder& b, const Operator& op) {
  return b.binary(kOp, op.input(0), op.input(1), op.result(op.options<Options>().fused_activation_function()));
}

// LiteRT compares the stored integers, and copies the one that wins.
template <BinaryOp kOp>
Value extreme(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Value y = op.input(1);
  return b.binary(kOp, x, x.dtype() == y.dtype() ? b.reinterpret(y, x.element()) : y);
}

template <BinaryOp kOp>
Value compare(Builder& b, const Operator& op) {
  return b.binary(kOp, op.input(0), op.input(1));
}

Value logical_not(Builder& b, const Operator& op) {
  return b.binary(BinaryOp::kEqual, op.input(0), b.scalar(0, DType::kBool));
}

Value add_n(Builder& b, const Operator& op) {
  Value sum = b.dequantize(op.input(0));
  for (size_t i = 1; i < op.input_count(); ++i) sum = b.add(sum, op.input(i).require_shape(sum.shape()));
  return b.convert(sum, op.declared_output().element);
}

Value multiply(Builder& b, const Operator& op) {
  if (!is_complex(op.input(0).dtype())) return activated<BinaryOp::kMul, fb::MulOptions>(b, op);
  const auto [p, q] = split_complex(b, op.input(0));
  const auto [r, s] = split_complex(b, op.input(1));
  return join_complex(b, b.sub(b.mul(p, r), b.mul(q, s)), b.add(b.mul(p, s), b.mul(q, r)));
}

// LiteRT copies the stored values.
Value choose(Builder& b, const Operator& op, Value condition) {
  const Value x = op.input(1);
  return b.select(condition, x, b.reinterpret(op.input(2).require_dtype(x.dtype()), x.element()));
}

Value select_v2(Builder& b, const Operator& op) { return choose(b, op, op.input(0)); }

// A list of conditions picks along the first axis.
Value select(Builder& b, const Operator& op) {
  const Value condition = op.input(0);
  const size_t rank = op.input(1).rank();
  if (condition.rank() != 1 || rank < 2) return choose(b, op, condition);
  return choose(b, op, b.reshape(condition, joined(condition.shape(), Shape(rank - 1, 1))));
}

Value bucketize(Builder& b, const Operator& op) {
  const auto* stored = op.options<fb::BucketizeOptions>().boundaries();
  const Reals boundaries = stored == nullptr ? Reals() : Reals(stored->begin(), stored->end());
  if (!std::ranges::is_sorted(boundaries)) malformed("the boundaries are not in order");
  return b.opaque_one({op.input(0)}, {DType::kInt32, op.input(0).shape()}, [boundaries](Tensors in, Tensors out) {
    Ints buckets;
    for (const double x : read_reals(in[0]))
      buckets.push_back(std::ranges::upper_bound(boundaries, x) - boundaries.begin());
    write_integers(buckets, out[0]);
  });
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::ABS, unary<UnaryOp::kAbs>},
    {Code::ADD, activated<BinaryOp::kAdd, fb::AddOptions>},
    {Code::ADD_N, add_n},
    {Code::ATAN2, binary<BinaryOp::kAtan2>},
    {Code::BITWISE_XOR, binary<BinaryOp::kXor>},
    {Code::BUCKETIZE, bucketize},
    {Code::CEIL, unary<UnaryOp::kCeil>},
    {Code::COS, unary<UnaryOp::kCos>},
    {Code::DIV, activated<BinaryOp::kDiv, fb::DivOptions>},
    {Code::ELU, unary<UnaryOp::kElu>},
    {Code::EQUAL, compare<BinaryOp::kEqual>},
    {Code::EXP, unary<UnaryOp::kExp>},
    {Code::FLOOR, unary<UnaryOp::kFloor>},
    {Code::FLOOR_DIV, binary<BinaryOp::kFloorDiv>},
    {Code::FLOOR_MOD, binary<BinaryOp::kFloorMod>},
    {Code::GELU, gelu},
    {Code::GREATER, compare<BinaryOp::kGreater>},
    {Code::GREATER_EQUAL, compare<BinaryOp::kGreaterEqual>},
    {Code::HARD_SWISH, unary<UnaryOp::kHardSwish>},
    {Code::LEAKY_RELU, leaky_relu},
    {Code::LESS, compare<BinaryOp::kLess>},
    {Code::LESS_EQUAL, compare<BinaryOp::kLessEqual>},
    {Code::LOG, unary<UnaryOp::kLog>},
    {Code::LOGICAL_AND, binary<BinaryOp::kMin>},
    {Code::LOGICAL_NOT, logical_not},
    {Code::LOGICAL_OR, binary<BinaryOp::kMax>},
    {Code::LOGISTIC, unary<UnaryOp::kSigmoid>},
    {Code::MAXIMUM, extreme<BinaryOp::kMax>},
    {Code::MINIMUM, extreme<BinaryOp::kMin>},
    {Code::MUL, multiply},
    {Code::NEG, unary<UnaryOp::kNeg>},
    {Code::NOT_EQUAL, compare<BinaryOp::kNotEqual>},
    {Code::POW, binary<BinaryOp::kPow>},
    {Code::PRELU, binary<BinaryOp::kPrelu>},
    {Code::RELU, relu<Activation::RELU>},
    {Code::RELU6, relu<Activation::RELU6>},
    {Code::RELU_0_TO_1, relu_0_to_1},
    {Code::RELU_N1_TO_1, relu<Activation::RELU_N1_TO_1>},
    {Code::RIGHT_SHIFT, binary<BinaryOp::kShiftRight>},
    {Code::ROUND, unary<UnaryOp::kRoundEven>},
    {Code::RSQRT, unary<UnaryOp::kRsqrt>},
    {Code::SELECT, select},
    {Code::SELECT_V2, select_v2},
    {Code::SIGN, unary<UnaryOp::kSign>},
    {Code::SIN, unary<UnaryOp::kSin>},
    {Code::SQRT, unary<UnaryOp::kSqrt>},
    {Code::SQUARE, unary<UnaryOp::kSquare>},
    {Code::SQUARED_DIFFERENCE, binary<BinaryOp::kSquaredDifference>},
    {Code::SUB, activated<BinaryOp::kSub, fb::SubOptions>},
    {Code::TANH, unary<UnaryOp::kTanh>},
});

}  // namespace

Family elementwise_operators() { return kOperators; }

}  // namespace tensorlane::tflite
