#include "formats/tflite/lowering.h"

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

Value rescale(Builder& b, const Operator& op) {
  const ElementType& element = op.declared_output().element;
  if (!op.input(0).element().is_real() || !element.is_real()) {
    unsupported("cannot convert ", op.input(0).element(), " to ", element, " without a scale");
  }
  return b.convert(op.input(0), element);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::ABS, unary<UnaryOp::kAbs>},
    {Code::ADD, activated<BinaryOp::kAdd, fb::AddOptions>},
    {Code::CEIL, unary<UnaryOp::kCeil>},
    {Code::COS, unary<UnaryOp::kCos>},
    {Code::DEQUANTIZE, rescale},
    {Code::DIV, activated<BinaryOp::kDiv, fb::DivOptions>},
    {Code::ELU, unary<UnaryOp::kElu>},
    {Code::EXP, unary<UnaryOp::kExp>},
    {Code::FLOOR, unary<UnaryOp::kFloor>},
    {Code::GELU, gelu},
    {Code::HARD_SWISH, unary<UnaryOp::kHardSwish>},
    {Code::LEAKY_RELU, leaky_relu},
    {Code::LOG, unary<UnaryOp::kLog>},
    {Code::LOGISTIC, unary<UnaryOp::kSigmoid>},
    {Code::MAXIMUM, extreme<BinaryOp::kMax>},
    {Code::MINIMUM, extreme<BinaryOp::kMin>},
    {Code::MUL, activated<BinaryOp::kMul, fb::MulOptions>},
    {Code::NEG, unary<UnaryOp::kNeg>},
    {Code::POW, binary<BinaryOp::kPow>},
    {Code::PRELU, binary<BinaryOp::kPrelu>},
    {Code::QUANTIZE, rescale},
    {Code::RELU, relu<Activation::RELU>},
    {Code::RELU6, relu<Activation::RELU6>},
    {Code::RELU_0_TO_1, relu_0_to_1},
    {Code::RELU_N1_TO_1, relu<Activation::RELU_N1_TO_1>},
    {Code::ROUND, unary<UnaryOp::kRoundEven>},
    {Code::RSQRT, unary<UnaryOp::kRsqrt>},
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
