// Methods that combine the elements along some axes.
#include <array>
#include <limits>

#include "formats/recipe/method.h"

namespace tensorlane::recipe {
namespace {

Ints axes_of(const MethodCall& call) { return call.axes(iota(call.input().rank())); }

Value reduced(Builder& b, const MethodCall& call, ReduceOp op, Value x) {
  return b.reduce(op, x, axes_of(call), call.flag("keepDimensions"));
}

Value reduce(Builder& b, const MethodCall& call) { return reduced(b, call, call.variant<ReduceOp>(), call.input()); }

Value l1(Builder& b, const MethodCall& call) {
  const bool is_signed = (types(call.dtype()) & kSigned) != 0;
  return reduced(b, call, ReduceOp::kSum, is_signed ? b.unary(UnaryOp::kAbs, call.input()) : call.input());
}

Value sum_square(Builder& b, const MethodCall& call) {
  return reduced(b, call, ReduceOp::kSum, b.unary(UnaryOp::kSquare, call.input()));
}

Value l2(Builder& b, const MethodCall& call) { return b.unary(UnaryOp::kSqrt, sum_square(b, call)); }

Value log_sum(Builder& b, const MethodCall& call) {
  return b.unary(UnaryOp::kLog, reduced(b, call, ReduceOp::kSum, call.input()));
}

// The largest element is subtracted first, so that the sum cannot overflow.
Value log_sum_exp(Builder& b, const MethodCall& call) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  const Value peak = b.clamp(b.reduce(ReduceOp::kMax, call.input(), axes_of(call), true), {-kLargest, kLargest});
  const Value y =
      b.unary(UnaryOp::kLog, reduced(b, call, ReduceOp::kSum, b.unary(UnaryOp::kExp, b.sub(call.input(), peak))));
  return b.add(y, b.reshape(peak, y.shape()));
}

Value arg_extreme(Builder& b, const MethodCall& call) {
  const bool largest = call.variant<ReduceOp>() == ReduceOp::kMax;
  const Value y = b.arg_extreme(call.input(), call.axis(), largest, call.data_type("outputDataType", DType::kInt32));
  return call.flag("keepDimensions") ? b.expand_dims(y, call.axis()) : y;
}

Value cumulative_sum(Builder& b, const MethodCall& call) {
  const auto directed = [&](Value x) { return call.flag("reversed") ? b.reverse(x, call.axis()) : x; };
  return directed(b.cumsum(directed(call.input()), call.axis(), call.flag("exclusive")));
}

constexpr Types kSums = kFloats | types(DType::kInt32, DType::kUint32, DType::kInt64, DType::kUint64);
constexpr auto kOfSums = std::to_array<Rule>({{"input", kSums}, {"output", kSums}});
constexpr auto kPosition =
    std::to_array<Rule>({{"input", kNumbers, 1}, {"output", types(DType::kInt32, DType::kInt64)}});
constexpr auto kCumulative = std::to_array<Rule>({{"input", kSums, 1}, {"output", kSums, 1}});

constexpr auto kMethods = std::to_array<Method>({
    {"argMax", arg_extreme, kPosition, ReduceOp::kMax},
    {"argMin", arg_extreme, kPosition, ReduceOp::kMin},
    {"cumulativeSum", cumulative_sum, kCumulative},
    {"reduceL1", l1, kOfSums},
    {"reduceL2", l2, kOfFloats},
    {"reduceLogSum", log_sum, kOfFloats},
    {"reduceLogSumExp", log_sum_exp, kOfFloats},
    {"reduceMax", reduce, kOfNumbers, ReduceOp::kMax},
    {"reduceMean", reduce, kOfFloats, ReduceOp::kMean},
    {"reduceMin", reduce, kOfNumbers, ReduceOp::kMin},
    {"reduceProduct", reduce, kOfSums, ReduceOp::kProduct},
    {"reduceSum", reduce, kOfSums, ReduceOp::kSum},
    {"reduceSumSquare", sum_square, kOfSums},
});

}  // namespace

Methods reduction_methods() { return kMethods; }

}  // namespace tensorlane::recipe
