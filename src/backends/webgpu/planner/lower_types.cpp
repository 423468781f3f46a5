// Takes quantization and 16-bit floats out of every node that computes.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "backends/webgpu/planner/legalize.h"
#include "base/error.h"
#include "passes/float_expansion.h"
#include "passes/rewrite.h"

namespace tensorlane::webgpu {
namespace {

template <class List>
bool is_uniform(const List& list) {
  return std::ranges::adjacent_find(list, std::not_equal_to()) == list.end();
}

// Gives float32 numbers that broadcast along the axis with `inner_axes` after it.
template <class List>
Value table(Builder& b, const List& numbers, size_t inner_axes = 0) {
  if (is_uniform(numbers)) return b.scalar(numbers[0]);
  const Shape shape = joined({std::ssize(numbers)}, Shape(inner_axes, 1));
  return b.constant(Tensor::of_reals({{}, shape}, Reals(numbers.begin(), numbers.end())));
}

// Gives a quantized value the scale 1, so that it means its steps from the zero point.
Value unscaled(Builder& b, Value x) { return b.reinterpret(x, ElementType(x.dtype(), 1, x.element().zero_point())); }

Value float_steps(Builder& b, Value x) {
  const auto& [scales, zero_points, axis, ties_to_even] = *x.element().quantization();
  if (is_uniform(zero_points)) return b.convert(unscaled(b, x), DType::kFloat32);
  return b.sub(b.convert(b.reinterpret(x, x.dtype()), DType::kFloat32), table(b, zero_points, x.rank() - 1 - axis));
}

Value lower_convert(Builder& b, Value x, const ElementType& to) {
  if (x.element().is_per_channel()) {
    const Quantization& from = *x.element().quantization();
    x = b.mul(float_steps(b, x), table(b, from.scales, x.rank() - 1 - from.axis));
  }
  if (!to.is_per_channel()) return b.convert(x, to);
  const auto& [scales, zero_points, axis, ties_to_even] = *to.quantization();
  const Value ratios = b.div(b.convert(x, DType::kFloat32), table(b, scales, x.rank() - 1 - axis));
  const Value steps = b.convert(b.convert(ratios, {DType::kInt32, {{1}, {0}, 0, ties_to_even}}), DType::kFloat32);
  return b.reinterpret(b.convert(b.add(steps, table(b, zero_points, x.rank() - 1 - axis)), to.dtype()), to);
}

Value sums_of(Builder& b, const Node& node, Value x, Value weights, DType dtype = DType::kFloat32) {
  return b.emit(node.op, {x, weights}, {{dtype, node.output().shape()}})[0];
}

Value finish_in_float(Builder& b, const Node& node, Value sums, Value bias) {
  const Value y = bias ? b.add(sums, b.convert(bias, DType::kFloat32)) : sums;
  return b.convert(b.clamp(y, node.bounds), node.output().element());
}

// Gives what each channel's sums are multiplied by. The arithmetic is that of the CPU's kernels, so results round
// alike.
std::vector<float> factors_of(const Node& node) {
  const ElementType& x = node.inputs[0].element();
  const ElementType& y = node.output().element();
  const bool is_wide = y.is_quantized() && has_wide_sums(x.dtype(), node.bias() ? node.bias().dtype() : DType::kInt64);
  std::vector<float> factors = node.inputs[1].element().quantization()->scales;
  for (float& factor : factors) {
    const double exact = double{x.scale()} * factor / y.scale();
    const float product = x.scale() * factor;
    factor = is_wide ? static_cast<float>(FixedPoint(exact).wide_factor()) : product / y.scale();
    if (!std::isnormal(product) || !std::isnormal(factor))
      factor = static_cast<float>(std::min<double>(exact, FLT_MAX));
  }
  return factors;
}

Value quantized_product(Builder& b, const Node& node, const Values& inputs, const Adapter& adapter) {
  const Value x = inputs[0];
  const Value weights = inputs[1];
  const ElementType& y = node.output().element();
  Value bias = inputs.size() > 2 ? inputs[2] : Value();
  const std::vector<float> factors = factors_of(node);
  // A float32 holds a sum well enough for a result of 16 bits, and no more.
  const bool needs_integers = y.is_quantized() && size_of(y.dtype()) > 2;
  const bool has_bytes = size_of(x.dtype()) == 1 && size_of(weights.dtype()) == 1 &&
                         is_uniform(weights.element().quantization()->zero_points);
  if (needs_integers && !has_bytes) unsupported("its sums need more digits than a float32 has");

  const int64_t depth = node.as<MatMul>() != nullptr ? x.dim(-1) : weights.count() / weights.dim(0);
  Value sums;
  if (has_bytes && (needs_integers || (adapter.has_packed_dot && !is_depthwise(node) && depth > kShallowDepth))) {
    sums = sums_of(b, node, unscaled(b, x), unscaled(b, weights), DType::kInt32);
    if (bias && bias.dtype() == DType::kInt32) sums = b.add(sums, std::exchange(bias, {}));
    const bool is_plain =
        !bias && is_uniform(factors) && factors[0] == 1 && y.zero_point() == 0 && node.bounds.is_open();
    if (is_plain && y.dtype() == DType::kInt32) return b.reinterpret(sums, y);
    sums = b.convert(sums, DType::kFloat32);
  } else {
    sums = sums_of(b, node, float_steps(b, x), float_steps(b, weights));
  }
  if (bias) sums = b.add(sums, b.convert(bias, DType::kFloat32));
  const Value scaled = b.mul(sums, table(b, factors));
  if (!y.is_quantized()) return finish_in_float(b, node, scaled, {});
  const auto [min, max] = stored_range(y, node.bounds);
  const auto steps = [&](int64_t stored) { return static_cast<float>(static_cast<double>(stored) - y.zero_point()); };
  const TensorType stored{{y.dtype(), {{1}, {y.zero_point()}, 0, true}}, scaled.shape()};
  return b.reinterpret(b.emit(Convert{}, {scaled}, {stored}, {steps(min), steps(max)})[0], y);
}

Value float_product(Builder& b, const Node& node, const Values& inputs) {
  const Value bias = inputs.size() > 2 ? inputs[2] : Value();
  Value x = b.dequantize(inputs[0]);
  const DynamicRange mode = dynamic_range_of(node.op);
  if (mode == DynamicRange::kNone) return finish_in_float(b, node, sums_of(b, node, x, b.dequantize(inputs[1])), bias);
  // A NaN spoils the range of its whole row. A maximum would pass over it, but not over an infinity.
  if (mode != DynamicRange::kCentered) x = b.select(b.binary(BinaryOp::kEqual, x, x), x, b.scalar(HUGE_VAL));
  x = round_input(b, node, x);
  const Value sums = sums_of(b, node, x, float_steps(b, inputs[1]));
  return finish_in_float(b, node, b.mul(sums, table(b, inputs[1].element().quantization()->scales)), bias);
}

bool computes(const Node& node) {
  if (const auto* resize = node.as<Resize>()) return resize->linear;
  if (const auto* scatter = node.as<Scatter>()) return scatter->reduction.has_value();
  const auto is_any = [&]<class... Kinds>() { return (std::holds_alternative<Kinds>(node.op) || ...); };
  return is_any.operator()<Unary, Binary, Pool2d, Softmax, Reduce, ArgExtreme, TopK, Cumsum, Attention>();
}

}  // namespace

Values lower_types(Builder& b, const Node& node, const Values& inputs, const Adapter& adapter) {
  if (node.as<Convert>() != nullptr && node.bounds.is_open())
    return {lower_convert(b, inputs[0], node.output().element())};
  if (has_weights(node.op))
    return {inputs[0].element().is_quantized() ? quantized_product(b, node, inputs, adapter)
                                               : float_product(b, node, inputs)};
  const auto is_narrow = [](Value x) { return x.element().is_quantized() || is_half(x.dtype()); };
  const bool expands = computes(node) && (std::ranges::any_of(inputs, is_narrow) || is_narrow(node.output()));
  return expands ? expand_to_float(b, node, inputs) : copy_node(b, node, inputs);
}

}  // namespace tensorlane::webgpu
