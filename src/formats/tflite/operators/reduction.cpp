#include <cfloat>
#include <utility>

#include "formats/tflite/lowering.h"
#include "ops/windows.h"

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

Value cumsum(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::CumsumOptions>();
  const int64_t axis = op.integer(1);
  const auto directed = [&](Value x) { return options.reverse() ? b.reverse(x, axis) : x; };
  return directed(b.cumsum(directed(op.input(0)), axis, options.exclusive(), op.result()));
}

std::pair<ReduceOp, BinaryOp> operators_of(fb::ReduceWindowFunction function) {
  switch (function) {
    using enum fb::ReduceWindowFunction;
    case ADD: return {ReduceOp::kSum, BinaryOp::kAdd};
    case MUL: return {ReduceOp::kProduct, BinaryOp::kMul};
    case ALL:
    case MINIMUM: return {ReduceOp::kMin, BinaryOp::kMin};
    case ANY:
    case MAXIMUM: return {ReduceOp::kMax, BinaryOp::kMax};
    default: unsupported("the function ", static_cast<int>(function), " is not supported");
  }
}

Value reduce_sliding(Builder& b, const Operator& op) {
  const auto [reduction, combination] = operators_of(op.options<fb::ReduceWindowOptions>().reduce_function());
  const Value x = op.input(0);
  const Ints sizes = op.ints(2, x.rank());
  const Ints strides = op.ints(3, x.rank());
  const Ints dilations = op.ints(4, x.rank());
  std::vector<WindowAxis> window(x.rank());
  for (size_t axis = 0; axis < x.rank(); ++axis) window[axis] = {sizes[axis], strides[axis], dilations[axis]};
  return b.binary(combination, reduce_window(b, reduction, x, window), b.reshape(op.input(1), {}));
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::CUMSUM, cumsum},
    {Code::MEAN, reduce<ReduceOp::kMean>},
    {Code::REDUCE_ALL, reduce<ReduceOp::kMin>},
    {Code::REDUCE_ANY, reduce<ReduceOp::kMax>},
    {Code::REDUCE_MAX, reduce<ReduceOp::kMax>},
    {Code::REDUCE_MIN, reduce<ReduceOp::kMin>},
    {Code::REDUCE_PROD, reduce<ReduceOp::kProduct>},
    {Code::REDUCE_WINDOW, reduce_sliding},
    {Code::SUM, reduce<ReduceOp::kSum>},
});

}  // namespace

Family reduction_operators() { return kOperators; }

}  // namespace tensorlane::tflite
