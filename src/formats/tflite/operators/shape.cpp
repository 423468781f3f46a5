// Operators that read a shape, rearrange a tensor, or join several.
#include <algorithm>
#include <cmath>

#include "formats/tflite/lowering.h"
#include "graph/shape_rules.h"

namespace tensorlane::tflite {
namespace {

Value shape(Builder& b, const Operator& op) {
  const Shape& sizes = op.input(0).shape();
  return b.constant(Tensor::of_integers({op.declared_output().dtype(), {std::ssize(sizes)}}, sizes));
}

Value reshape(Builder& b, const Operator& op) {
  if (op.has_input(1) && op.input(1).rank() == 1 && is_integer(op.input(1).dtype())) {
    return b.reshape(op.input(0), op.ints(1));
  }
  // Old files keep the shape in the options, where [0] stands for a scalar.
  const Shape sizes = ints_of(op.options<fb::ReshapeOptions>().new_shape());
  return b.reshape(op.input(0), sizes == Shape{0} ? Shape() : sizes);
}

Value squeeze(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Ints axes = ints_of(op.options<fb::SqueezeOptions>().squeeze_dims());
  if (std::ranges::any_of(axes, [&](int64_t axis) { return x.dim(axis) != 1; })) {
    invalid("cannot squeeze axes ", axes, " of ", x.shape());
  }
  Shape sizes = reduce_shape(x.shape(), axes, false);
  if (axes.empty()) std::erase(sizes, 1);
  return b.reshape(x, sizes);
}

Value expand_dims(Builder& b, const Operator& op) { return b.expand_dims(op.input(0), op.integer(1)); }

Value transpose(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  Ints permutation = op.ints(1);
  for (int64_t& axis : permutation) axis += axis < 0 ? std::ssize(x.shape()) : 0;
  return b.transpose(x, permutation);
}

// Unlike QUANTIZE, TFLite's concatenation changes the scale of a uint8 in float32.
Value rescale_in_float(Builder& b, Value x, const ElementType& element) {
  const auto kernel = [](Tensors in, Tensors out) {
    const float factor = in[0].type.element.scale() * (1 / out[0].type.element.scale());
    const float offset = static_cast<float>(-in[0].type.element.zero_point()) * factor;
    Ints values = read_integers(in[0]);
    for (int64_t& value : values)
      value = std::lround(std::fmin(std::fmax(static_cast<float>(value) * factor + offset, -256.F), 256.F));
    write_steps(std::move(values), out[0]);
  };
  return b.opaque_one({x}, {element, x.shape()}, kernel, Formula::kEachElement);
}

Value rescaled(Builder& b, Value x, const ElementType& element) {
  if (x.element() == element || !x.element().is_real() || !element.is_real()) return b.reinterpret(x, element);
  const bool has_one_scale = !x.element().is_per_channel() && !element.is_per_channel();
  return b.is_exact() && x.dtype() == DType::kUint8 && has_one_scale ? rescale_in_float(b, x, element)
                                                                     : b.convert(x, element);
}

// Gives the inputs, each converted to the output's scale.
Values rescaled_inputs(Builder& b, const Operator& op) {
  const ElementType& element = op.declared_output().element;
  Values parts = op.inputs();
  for (Value& part : parts) {
    if (part.dtype() != element.dtype()) malformed("cannot join ", part.type(), " into ", element);
    part = rescaled(b, part, element);
  }
  return parts;
}

Value concatenation(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::ConcatenationOptions>();
  // Parts that were cut at a loop's counter have new shapes in each step.
  if (op.has_interpreted_input()) op.scope().interpret();
  Values parts = rescaled_inputs(b, op);
  for (Value& part : parts) {
    if (part.rank() == 0) part = b.reshape(part, {1});
  }
  return b.clamp(b.concat(parts, options.axis()), op.result(options.fused_activation_function()).bounds);
}

Value pack(Builder& b, const Operator& op) {
  const int64_t axis = op.options<fb::PackOptions>().axis();
  Values parts = rescaled_inputs(b, op);
  for (Value& part : parts) part = b.expand_dims(part, axis);
  return b.concat(parts, axis);
}

Value rank(Builder& b, const Operator& op) { return b.scalar(static_cast<double>(op.input(0).rank()), DType::kInt32); }

Value broadcast_args(Builder& b, const Operator& op) {
  const Shape sizes = broadcast_shape(op.ints(0), op.ints(1));
  return b.constant(Tensor::of_integers({op.declared_output().dtype(), {std::ssize(sizes)}}, sizes));
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::BROADCAST_ARGS, broadcast_args},
    {Code::CONCATENATION, concatenation},
    {Code::EXPAND_DIMS, expand_dims},
    {Code::PACK, pack},
    {Code::RANK, rank},
    {Code::RESHAPE, reshape},
    {Code::SHAPE, shape},
    {Code::SQUEEZE, squeeze},
    {Code::TRANSPOSE, transpose},
});

}  // namespace

Family shape_operators() { return kOperators; }

}  // namespace tensorlane::tflite
