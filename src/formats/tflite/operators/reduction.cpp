#include <cfloat>

#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {
namespace {

template <ReduceOp kOp>
Value reduce(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  // LiteRT lets a scalar be reduced along any axis.
  const Ints axes = x.rank() == 0 ? Ints() : op.ints(1);
  Result result = op.result();
  // In LiteRT, the extreme of no values is finite.
  if (x.count() == 0 && x.dtype() == DType::kFloat32) result.bounds = {-FLT_MAX, FLT_MAX};
  return b.reduce(kOp, x, axes, op.options<fb::ReducerOptions>().keep_dims(), result);
}

Value softmax(Builder& b, const Operator& op) {
  const float beta = op.options<fb::SoftmaxOptions>().beta();
  const Value x = op.input(0);
  return b.softmax(beta == 1 ? x : b.mul(b.dequantize(x), b.scalar(beta)), op.result());
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::MEAN, reduce<ReduceOp::kMean>},
    {Code::REDUCE_MAX, reduce<ReduceOp::kMax>},
    {Code::REDUCE_MIN, reduce<ReduceOp::kMin>},
    {Code::REDUCE_PROD, reduce<ReduceOp::kProduct>},
    {Code::SOFTMAX, softmax},
    {Code::SUM, reduce<ReduceOp::kSum>},
});

}  // namespace

Family reduction_operators() { return kOperators; }

}  // namespace tensorlane::tflite
