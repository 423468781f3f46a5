// Operators that read a shape, rearrange a tensor, or build a larger one.
#include <algorithm>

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

Value with_new_axis(Builder& b, Value x, int64_t axis) {
  Shape sizes = x.shape();
  sizes.insert(sizes.begin() + static_cast<ptrdiff_t>(resolve_axis(axis, x.rank() + 1)), 1);
  return b.reshape(x, sizes);
}

Value expand_dims(Builder& b, const Operator& op) { return with_new_axis(b, op.input(0), op.integer(1)); }

Value transpose(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  Ints permutation = op.ints(1);
  for (int64_t& axis : permutation) axis += axis < 0 ? std::ssize(x.shape()) : 0;
  return b.transpose(x, permutation);
}

// The inputs, each with the output's scale.
Values rescaled_inputs(Builder& b, const Operator& op) {
  const ElementType& element = op.declared_output().element;
  Values parts = op.inputs();
  for (Value& part : parts) {
    if (part.dtype() != element.dtype()) invalid("cannot join ", part.type(), " into ", element);
    part = part.element().is_real() && element.is_real() ? b.convert(part, element) : b.reinterpret(part, element);
  }
  return parts;
}

Value concatenation(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::ConcatenationOptions>();
  Values parts = rescaled_inputs(b, op);
  for (Value& part : parts) {
    if (part.rank() == 0) part = b.reshape(part, {1});
  }
  return b.clamp(b.concat(parts, options.axis()), op.result(options.fused_activation_function()).bounds);
}

Value pack(Builder& b, const Operator& op) {
  const int64_t axis = op.options<fb::PackOptions>().axis();
  Values parts = rescaled_inputs(b, op);
  for (Value& part : parts) part = with_new_axis(b, part, axis);
  return b.concat(parts, axis);
}

// Serves PADV2 too, whose third input is the value.
Value pad(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Ints amounts = op.ints(1, 2 * x.rank());
  Pad padding;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    padding.before.push_back(amounts[2 * axis]);
    padding.after.push_back(amounts[2 * axis + 1]);
  }
  const Value source = b.reinterpret(x, op.declared_output().element);
  if (!op.has_input(2)) return b.pad(source, padding);
  const Value value = b.reshape(b.reinterpret(op.input(2), source.element()), {});
  if (value.is_constant() && value.dtype() != DType::kInt64) {
    padding.value = read_reals(value.constant().tensor())[0];
    return b.pad(source, padding);
  }
  // The node's value is a constant double, so any other is put in afterwards.
  const Value inside = b.pad(b.broadcast(b.scalar(1, DType::kBool), x.shape()), padding);
  return b.select(inside, b.pad(source, padding), value);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::CONCATENATION, concatenation},
    {Code::EXPAND_DIMS, expand_dims},
    {Code::PACK, pack},
    {Code::PAD, pad},
    {Code::PADV2, pad},
    {Code::RESHAPE, reshape},
    {Code::SHAPE, shape},
    {Code::SQUEEZE, squeeze},
    {Code::TRANSPOSE, transpose},
});

}  // namespace

Family shape_operators() { return kOperators; }

}  // namespace tensorlane::tflite
