#include <algorithm>

#include "formats/onnx/lowering.h"
#include "formats/onnx/operators/formulas.h"
#include "formats/onnx/operators/windows.h"
#include "ops/norms.h"

namespace tensorlane::onnx {
namespace {

// The operands of some norms may each have another type of float, so those norms convert for themselves.
Value operand(Builder& b, const Operator& op, size_t i, Value x) {
  return b.convert(b.widen(op.input(i)), x.element());
}

Value plus(Builder& b, Value x, double number) { return b.add(x, like(b, x, number)); }
double epsilon_of(const Operator& op) { return op.get_float("epsilon", 1e-5F); }

Value mean_square(Builder& b, Value x, const Ints& axes) {
  return b.reduce(ReduceOp::kMean, b.unary(UnaryOp::kSquare, x), axes, true);
}

Values batch_normalization(Builder& b, const Operator& op) {
  const Value x = b.widen(op.input(0));
  // Without `spatial`, each pixel has its own parameters.
  const Shape shape = x.rank() < 2                   ? Shape{1}
                      : op.get_flag("spatial", true) ? Shape{x.dim(1)}
                                                     : axes_between(x.shape(), 1);
  const auto parameter = [&](size_t i) {
    const Shape ones(std::max<size_t>(x.rank(), 2) - 1 - shape.size(), 1);
    return b.reshape(operand(b, op, i, x).require_shape(shape), joined(shape, ones));
  };
  Value mean = parameter(3);
  Value variance = parameter(4);
  Values results(1);
  if (op.get_flag("training_mode")) {
    Ints axes = iota(x.rank());
    std::erase(axes, 1);
    const double momentum = op.get_float("momentum", 0.9F);
    const auto observe = [&](Value running, Value current) {
      current = b.reshape(current, running.shape());
      const Value next = b.add(times(b, running, momentum), times(b, current, 1 - momentum));
      results.push_back(stored_as(b, b.reshape(next, shape), op.input(3).dtype()));
      return current;
    };
    mean = observe(mean, b.reduce(ReduceOp::kMean, x, axes, true));
    variance = observe(variance, mean_square(b, b.sub(x, mean), axes));
  }
  const Value factor = b.div(parameter(1), b.unary(UnaryOp::kSqrt, plus(b, variance, epsilon_of(op))));
  results[0] = stored_as(b, b.add(b.mul(x, factor), b.sub(parameter(2), b.mul(mean, factor))), op.input(0).dtype());
  return results;
}

Value instance_normalization(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  spatial_sizes(x);
  const Value y = normalize(b, NormOp::kLayer, x, {}, {}, axes_between(iota(x.rank()), 2), epsilon_of(op));
  return scale_and_shift(b, y, op.input(1), op.input(2), 1);
}

// It works with the channels last, as the convolutions around it do.
Value group_normalization(Builder& b, const Operator& op) {
  const Value x = channels_last(b, op.input(0));
  const int64_t groups = op.get_int("num_groups");
  const int64_t channels = x.dim(-1);
  if (groups < 1 || channels % groups != 0) invalid("cannot divide ", channels, " channels into ", groups, " groups");
  const Shape grouped{x.dim(0), count_between(x.shape(), 1, x.rank() - 1), groups, channels / groups};
  const Value y = normalize(b, NormOp::kLayer, b.reshape(x, grouped), {}, {}, {1, 3}, epsilon_of(op));
  // Before opset 21 the parameters are for each group.
  const Shape sizes{groups, op.opset() < 21 ? 1 : grouped[3]};
  const Value scaled = b.add(b.mul(y, b.reshape(op.input(1), sizes)), b.reshape(op.input(2), sizes));
  return channels_first(b, b.reshape(scaled, x.shape()));
}

// Gives the result in the type of input `typed`, then a layer norm's mean, and then the inverse of the deviation.
Values normalize_last_axes(Builder& b, const Operator& op, NormOp kind, size_t typed) {
  const Value x = b.widen(op.input(0));
  const size_t first = resolve_axis(op.get_int("axis", -1), x.rank());
  const Ints axes = axes_between(iota(x.rank()), first);
  const Shape sizes = axes_between(x.shape(), first);
  const Value scale = operand(b, op, 1, x);
  const Value bias = op.has_input(2) ? operand(b, op, 2, x) : Value();
  const bool is_plain = scale.shape() == sizes && (!bias || bias.shape() == sizes);
  Value y = normalize(b, kind, x, is_plain ? scale : Value(), is_plain ? bias : Value(), axes, epsilon_of(op));
  if (!is_plain) y = (bias ? b.add(b.mul(y, scale), bias) : b.mul(y, scale)).require_shape(x.shape());
  Values results{stored_as(b, y, op.input(typed).dtype())};
  if (op.output_count() == 1) return results;
  const DType stash = op.get_dtype("stash_type", DType::kFloat32);
  Value centered = x;
  if (kind == NormOp::kLayer) {
    const Value mean = b.reduce(ReduceOp::kMean, x, axes, true);
    results.push_back(stored_as(b, mean, stash));
    centered = b.sub(x, mean);
  }
  const Value inverse = b.unary(UnaryOp::kRsqrt, plus(b, mean_square(b, centered, axes), epsilon_of(op)));
  results.push_back(stored_as(b, inverse, stash));
  return results;
}

Values layer_normalization(Builder& b, const Operator& op) { return normalize_last_axes(b, op, NormOp::kLayer, 0); }
Values rms_normalization(Builder& b, const Operator& op) { return normalize_last_axes(b, op, NormOp::kRms, 1); }

Value lrn(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const int64_t size = op.get_int("size");
  if (size < 1) malformed("the size cannot be ", size);
  const int64_t channels = x.dim(1);
  const int64_t before = std::min((size - 1) / 2, channels);
  const int64_t after = std::min(size / 2, channels);
  // The channels become the rows of an image, so that a pool can slide along them.
  const Value squares =
      b.reshape(b.unary(UnaryOp::kSquare, x), {x.dim(0), channels, 1, count_between(x.shape(), 2, x.rank())});
  const int64_t taps = before + 1 + after;
  const Value means = b.pool2d(b.pad(squares, {{0, before, 0, 0}, {0, after, 0, 0}}), {PoolOp::kAverage, {{taps}, {}}});
  const double factor = op.get_float("alpha", 1e-4F) * static_cast<double>(taps) / static_cast<double>(size);
  const Value base = plus(b, times(b, b.reshape(means, x.shape()), factor), op.get_float("bias", 1));
  return b.mul(x, b.binary(BinaryOp::kPow, base, b.scalar(-op.get_float("beta", 0.75F), x.element())));
}

Value lp_normalization(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Ints axes{op.get_int("axis", -1)};
  const int64_t p = op.get_int("p", 2);
  if (p != 1 && p != 2) malformed("p cannot be ", p);
  const Value zero = b.scalar(0, x.element());
  const auto divided = [&](Value values, Value by) {
    return b.div(values, b.select(b.binary(BinaryOp::kEqual, by, zero), b.scalar(1, x.element()), by));
  };
  // Scaling by the largest value keeps the sum from overflowing or vanishing.
  const Value y = divided(x, b.reduce(ReduceOp::kMax, b.unary(UnaryOp::kAbs, x), axes, true));
  const Value sum = b.reduce(ReduceOp::kSum, b.unary(p == 1 ? UnaryOp::kAbs : UnaryOp::kSquare, y), axes, true);
  return divided(y, p == 1 ? sum : b.unary(UnaryOp::kSqrt, sum));
}

Value mean_variance_normalization(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  Ints axes = op.has("axes") ? op.get_ints("axes") : Ints{0, 2, 3};
  // The two flags are those of the operator that onnxruntime has before opset 9.
  if (axes.empty() || op.get_flag("across_channels")) axes = iota(x.rank());
  const Value centered = b.sub(x, b.reduce(ReduceOp::kMean, x, axes, true));
  if (!op.get_flag("normalize_variance", true)) return centered;
  const Value deviation = b.unary(UnaryOp::kSqrt, mean_square(b, centered, axes));
  return b.div(centered, plus(b, deviation, op.get_float("epsilon", 1e-9F)));
}

constexpr Lowering kOperators[] = {
    {"BatchNormalization", batch_normalization, Lowering::kAsStored},
    {"GroupNormalization", group_normalization},
    {"InstanceNormalization", instance_normalization},
    {"LRN", lrn},
    {"LayerNormalization", layer_normalization, Lowering::kAsStored},
    {"LpNormalization", lp_normalization},
    {"MeanVarianceNormalization", mean_variance_normalization},
    {"RMSNormalization", rms_normalization, Lowering::kAsStored},
    // onnxruntime's optimizer writes this one in the standard's domain.
    {"SimplifiedLayerNormalization", rms_normalization, Lowering::kAsStored},
};

}  // namespace

Family normalization_operators() { return kOperators; }

}  // namespace tensorlane::onnx
