// Operators that combine the elements along axes.
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/wrapping.h"
#include "formats/onnx/operators/formulas.h"

namespace tensorlane::onnx {
namespace {

// The axes are an attribute, or from opset 18 an input. ReduceSum has had the input since opset 13.
Ints axes_of(const Operator& op) {
  const Ints axes = op.get_ints_or_input("axes", 1);
  return axes.empty() && !op.get_flag("noop_with_empty_axes") ? iota(op.input(0).rank()) : axes;
}

Value reduced(Builder& b, const Operator& op, ReduceOp kind, Value x) {
  return b.reduce(kind, x, axes_of(op), op.get_flag("keepdims", true));
}

template <ReduceOp kOp>
Value reduce(Builder& b, const Operator& op) {
  return reduced(b, op, kOp, op.input(0));
}

template <UnaryOp kOp>
Value sum_of(Builder& b, const Operator& op) {
  return reduced(b, op, ReduceOp::kSum, b.unary(kOp, op.input(0)));
}

// These reductions also take integers, and truncate their results.
Value as_floats(Builder& b, Value x) { return is_float(x.dtype()) ? x : b.convert(x, DType::kFloat64); }

Value l2(Builder& b, const Operator& op) {
  const Value total = reduced(b, op, ReduceOp::kSum, b.unary(UnaryOp::kSquare, as_floats(b, op.input(0))));
  return b.convert(b.unary(UnaryOp::kSqrt, total), op.input(0).element());
}

Value log_sum(Builder& b, const Operator& op) {
  const Value total = reduced(b, op, ReduceOp::kSum, as_floats(b, op.input(0)));
  return b.convert(b.unary(UnaryOp::kLog, total), op.input(0).element());
}

// The largest value is taken out so that nothing overflows. It is kept finite, since infinity less itself is NaN.
Value log_sum_exp(Builder& b, const Operator& op) {
  const Value x = as_floats(b, op.input(0));
  const double largest =
      x.dtype() == DType::kFloat64 ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
  Value peak = b.reduce(ReduceOp::kMax, x, axes_of(op), true);
  peak = b.binary(BinaryOp::kMin, b.binary(BinaryOp::kMax, peak, like(b, x, -largest)), like(b, x, largest));
  const Value total = reduced(b, op, ReduceOp::kSum, b.unary(UnaryOp::kExp, b.sub(x, peak)));
  return b.convert(b.add(b.unary(UnaryOp::kLog, total), b.reshape(peak, total.shape())), op.input(0).element());
}

Value position_of_extreme(Builder& b, const Operator& op, bool largest) {
  const Value x = op.input(0);
  const auto axis = static_cast<int64_t>(resolve_axis(op.get_int("axis", 0), x.rank()));
  const bool is_last = op.get_flag("select_last_index");
  Value positions = b.arg_extreme(is_last ? b.reverse(x, axis) : x, axis, largest, DType::kInt64);
  if (is_last) positions = b.sub(int64s(b, {x.dim(axis) - 1}, {}), positions);
  return op.get_flag("keepdims", true) ? b.expand_dims(positions, axis) : positions;
}

Value arg_max(Builder& b, const Operator& op) { return position_of_extreme(b, op, true); }
Value arg_min(Builder& b, const Operator& op) { return position_of_extreme(b, op, false); }

// Gives the running totals of an operation for which the graph has no node.
template <class T>
void accumulate_along(std::vector<T>& values, const AxisSplit& split, T first, bool exclusive, T (*combine)(T, T)) {
  for (int64_t line = 0; line < split.outer * split.inner; ++line) {
    T total = first;
    for (int64_t i = 0; i < split.size; ++i) {
      T& value = values[(line / split.inner * split.size + i) * split.inner + line % split.inner];
      const T before = std::exchange(total, combine(total, value));
      value = exclusive ? before : total;
    }
  }
}

Value running_product(Builder& b, Value x, int64_t axis, bool exclusive) {
  if (x.dtype() >= DType::kBool) malformed("expected numbers, found ", x.type());
  const AxisSplit split(x.shape(), resolve_axis(axis, x.rank()));
  return b.opaque_one({x}, x.type(), [=](Tensors in, Tensors out) {
    if (is_float(in[0].dtype())) {
      Reals values = read_reals(in[0]);
      accumulate_along<double>(values, split, 1, exclusive, [](double p, double q) { return p * q; });
      write_reals(values, out[0]);
    } else {
      Ints values = read_integers(in[0]);
      accumulate_along<int64_t>(values, split, 1, exclusive, wrapping_mul);
      write_integers(values, out[0]);
    }
  });
}

Value cumulative(Builder& b, const Operator& op) {
  const int64_t axis = op.integer(1);
  const auto directed = [&](Value x) { return op.get_flag("reverse") ? b.reverse(x, axis) : x; };
  const Value x = directed(op.input(0));
  const bool exclusive = op.get_flag("exclusive");
  const bool is_sum = std::string_view(op.step().lowering->name) == "CumSum";
  return directed(is_sum ? b.cumsum(x, axis, exclusive) : running_product(b, x, axis, exclusive));
}

double log_add_exp(double p, double q) {
  if (std::isnan(p) || std::isnan(q)) return NAN;
  const double peak = std::max(p, q);
  return std::isinf(peak) ? peak : peak + std::log1p(std::exp(-std::fabs(p - q)));
}

Value log_cum_sum_exp(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  if (!is_float(x.dtype())) malformed("expected floats, found ", x.type());
  const AxisSplit split(x.shape(), resolve_axis(op.get_int("axis", 0), x.rank()));
  return b.opaque_one({x}, x.type(), [split](Tensors in, Tensors out) {
    Reals values = read_reals(in[0]);
    accumulate_along<double>(values, split, -HUGE_VAL, false, log_add_exp);
    write_reals(values, out[0]);
  });
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"ArgMax", arg_max},
    {"ArgMin", arg_min},
    {"CumProd", cumulative},
    {"CumSum", cumulative},
    {"LogCumSumExp", log_cum_sum_exp},
    {"ReduceL1", sum_of<UnaryOp::kAbs>},
    {"ReduceL2", l2},
    {"ReduceLogSum", log_sum},
    {"ReduceLogSumExp", log_sum_exp},
    {"ReduceMax", reduce<ReduceOp::kMax>},
    {"ReduceMean", reduce<ReduceOp::kMean>},
    {"ReduceMin", reduce<ReduceOp::kMin>},
    {"ReduceProd", reduce<ReduceOp::kProduct>},
    {"ReduceSum", reduce<ReduceOp::kSum>},
    {"ReduceSumSquare", sum_of<UnaryOp::kSquare>},
});

}  // namespace

Family reduction_operators() { return kOperators; }

}  // namespace tensorlane::onnx
