#include "passes/hoisting.h"

#include "base/limits.h"

namespace tensorlane {
namespace {

// A larger stack would cost more memory than its time is worth.
constexpr int64_t kMostElements = 1 << 22;

}  // namespace

Values hoist(Builder& b, const Node& node, Values operands, int64_t steps) {
  const Value y = node.output();
  if (y.count() * steps > kMostElements || y.rank() == kMaxRank || y.element().is_per_channel()) return {};
  const auto is_stack = [&](size_t i) { return operands[i].rank() > node.inputs[i].rank(); };
  const TensorType type{y.element(), joined({steps}, y.shape())};
  const auto emit = [&](const Op& op, const Shape& shape) {
    return b.emit(op, operands, {{y.element(), shape}}, node.bounds)[0];
  };

  if (node.as<Reshape>() != nullptr) return {b.reinterpret(operands[0], type)};
  if (const auto* slice = node.as<Slice>())
    return {emit(Slice{joined({0}, slice->starts), joined({1}, slice->strides)}, type.shape)};
  if (const auto* gather = node.as<Gather>()) {
    if (is_stack(0) || gather->batch_axes > 0) return {};
    // The steps come out where the indices are.
    Ints order = iota(type.shape.size());
    for (size_t axis = 0; axis <= gather->axis; ++axis) order[axis] = axis == 0 ? gather->axis : axis - 1;
    return {b.transpose(b.gather(operands[0], operands[1], *gather), order)};
  }
  if (has_weights(node.op)) {
    const bool is_product = node.as<MatMul>() != nullptr;
    if (is_stack(1) || (node.bias() && is_stack(2)) || (is_product && operands[1].rank() != 2)) return {};
    // The steps join the rows of a product, or the batch of a convolution.
    const auto merged = [&](Value x) { return joined({x.dim(0) * steps}, axes_between(x.shape(), 1)); };
    operands[0] = b.reshape(operands[0], merged(node.inputs[0]));
    return {b.reshape(emit(node.op, merged(y)), type.shape)};
  }
  if (node.as<Unary>() == nullptr && node.as<Binary>() == nullptr && node.as<Convert>() == nullptr) return {};
  for (size_t i = 0; i < operands.size(); ++i) {
    const Shape& shape = node.inputs[i].shape();
    if (is_stack(i))
      operands[i] = b.reshape(operands[i], joined(joined({steps}, Ints(y.rank() - shape.size(), 1)), shape));
  }
  return {emit(node.op, type.shape)};
}

}  // namespace tensorlane
