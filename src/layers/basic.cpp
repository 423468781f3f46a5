#include "layers/basic.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "ops/norms.h"

namespace tensorlane::layers {
namespace {

// Each stored row stands for itself times its scale. Constant scales become part of the type, for the integer kernels.
Value int8_product(Builder& b, Value x, Value stored, Value scale, Value bias) {
  const Reals scales = scale.is_constant() ? read_reals(scale.constant().tensor()) : Reals{0};
  if (!std::ranges::all_of(scales, [](double each) { return each > 0 && std::isfinite(each); }))
    return b.matmul(x, b.mul(b.convert(stored, DType::kFloat32), scale), bias, {true});
  const ElementType element(DType::kInt8, {{scales.begin(), scales.end()}, std::vector<int32_t>(scales.size())});
  return b.matmul(x, b.reinterpret(stored, element), bias, {true, DynamicRange::kAsymmetric});
}

// Makes the filter and the bias those of the convolution and the batch normalization together.
void fold_batch_norm(Builder& b, const Weights& w, double epsilon, Value& filter, Value& bias) {
  const Shape channels{filter.dim(0)};
  w.ignore("num_batches_tracked");
  Value factor = b.unary(UnaryOp::kRsqrt, b.add(w.required(b, "running_var", channels), b.scalar(epsilon)));
  if (const Value scale = w.optional(b, "weight", channels)) factor = b.mul(factor, scale);
  filter = b.mul(filter, b.reshape(factor, {-1, 1, 1, 1}));
  bias = b.mul(b.sub(bias ? bias : b.scalar(0), w.required(b, "running_mean", channels)), factor);
  if (const Value shift = w.optional(b, "bias", channels)) bias = b.add(bias, shift);
}

}  // namespace

Value activate(Builder& b, Value x, Activation activation) {
  switch (activation) {
    case Activation::kRelu: return b.clamp(x, {.min = 0});
    case Activation::kGelu: return b.unary(UnaryOp::kGelu, x);
    case Activation::kGeluTanh: return b.unary(UnaryOp::kGeluTanh, x);
    case Activation::kSilu: return b.mul(x, b.unary(UnaryOp::kSigmoid, x));
    case Activation::kSigmoid: return b.unary(UnaryOp::kSigmoid, x);
    case Activation::kTanh: return b.unary(UnaryOp::kTanh, x);
    default: return x;
  }
}

Value linear(Builder& b, Value x, const Weights& w, int64_t outputs) {
  const Shape shape{outputs, x.dim(-1)};
  const Value stored = w.stored("weight", shape);
  const bool is_int8 = stored && stored.dtype() == DType::kInt8;
  const Value weight = is_int8 ? stored : w.required(b, "weight", shape);
  const Value bias = w.optional(b, "bias", {weight.dim(0)});
  const Value rows = x.rank() == 1 ? b.expand_dims(x, 0) : x;
  const Value y = is_int8 ? int8_product(b, rows, weight, w.required(b, "weight_scale", {weight.dim(0), 1}), bias)
                          : b.matmul(rows, weight, bias, {true});
  return x.rank() == 1 ? b.reshape(y, {-1}) : y;
}

Value mlp(Builder& b, Value x, std::span<const Weights> linears, Activation activation) {
  for (const Weights& w : linears) x = linear(b, &w == linears.data() ? x : activate(b, x, activation), w);
  return x;
}

Value feed_forward(Builder& b, Value x, const Weights& w, Activation activation) {
  if (w["gate_proj"].is_empty())
    return linear(b, activate(b, linear(b, x, w["linear1"]), activation), w["linear2"], x.dim(-1));
  const Value gate = activate(b, linear(b, x, w["gate_proj"]), activation);
  return linear(b, b.mul(gate, linear(b, x, w["up_proj"], gate.dim(-1))), w["down_proj"], x.dim(-1));
}

Value normalize(Builder& b, Value x, const Weights& w, NormOp op, double epsilon) {
  const Value scale = w.required(b, "weight", {x.dim(-1)});
  const Value bias = op == NormOp::kLayer ? w.optional(b, "bias", {x.dim(-1)}) : Value();
  return tensorlane::normalize(b, op, x, scale, bias, {-1}, epsilon);
}

Value conv_block(Builder& b, Value x, const Weights& w, const ConvBlock& block) {
  x.require_rank(4);
  const Weights conv = w.either({"conv", "0"});
  Value filter = conv.required(b, "weight", {-1, -1, -1, -1});
  Value bias = conv.optional(b, "bias", {filter.dim(0)});
  const auto [outputs, inputs, height, width] = filter.dims<4>();
  const int64_t groups = x.dim(1) / inputs;
  if (x.dim(1) % inputs != 0 || outputs % groups != 0)
    invalid(conv.describe("weight"), " of ", filter.shape(), " does not suit ", x.dim(1), " channels");
  if (const Weights norm = w.either({"bn", "1"}); !norm.is_empty())
    fold_batch_norm(b, norm, block.epsilon, filter, bias);

  const auto slide = [&](int64_t size) { return WindowAxis{size, block.stride, 1, block.padding, block.padding}; };
  const Ints to_last{0, 2, 3, 1};
  Value y =
      b.conv2d(b.transpose(x, to_last), b.transpose(filter, to_last), bias, {{slide(height), slide(width)}, groups});
  y = activate(b, y, block.activation);
  if (block.pool != 1) y = b.pool2d(y, {PoolOp::kMax, {{block.pool, block.pool}, {block.pool, block.pool}}});
  return b.transpose(y, inverse_of(to_last));
}

}  // namespace tensorlane::layers
