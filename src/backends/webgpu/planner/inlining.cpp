// An element of a node's result, in terms of elements of its operands.
#include <algorithm>

#include "backends/webgpu/planner/arithmetic.h"
#include "backends/webgpu/planner/elements.h"
#include "backends/webgpu/planner/scalars.h"

namespace tensorlane::webgpu {
namespace {

int cost_of(const Node& node) {
  constexpr int kFunction = 6;
  if (node.as<Convert>() != nullptr) return node.output().element().is_quantized() ? 2 : 0;
  if (const auto* unary = node.as<Unary>())
    return unary->op == UnaryOp::kClamp || unary->op == UnaryOp::kNeg ? 1 : kFunction;
  const auto* binary = node.as<Binary>();
  const bool is_slow = binary != nullptr && (binary->op == BinaryOp::kPow || binary->op == BinaryOp::kAtan2 ||
                                             binary->op == BinaryOp::kFloorMod);
  return is_slow ? kFunction : 1;
}

}  // namespace

Term Elements::compute(const Node& node, const Index& index) {
  const Value y = node.output();
  if (node.as<Cumsum>() != nullptr) return text("i32(", index, ")");
  const Value x = node.inputs[0];
  if (node.as<Reshape>() != nullptr) {
    Term element = at(x, index);
    return x.dtype() == y.dtype() ? element
                                  : decode(encode(element, x.dtype()), y.dtype(), stored_bits(y.dtype(), false));
  }
  if (const auto* transpose = node.as<Transpose>())
    return at(x, shader_.restride(index, y.shape(), permuted(strides_of(x.shape()), transpose->permutation)));
  if (node.as<Broadcast>() != nullptr) return broadcast(x, y.shape(), index);
  if (node.as<Slice>() != nullptr) return slice(node, index);
  if (node.as<Pad>() != nullptr) return pad(node, index);
  if (node.as<Concat>() != nullptr) return concat(node, index);
  if (node.as<Gather>() != nullptr) return gather(node, index);
  if (node.as<FlatIndex>() != nullptr) return flat_index(node, index);

  std::vector<Term> operands;
  for (const Value input : node.inputs) operands.push_back(broadcast(input, y.shape(), index));
  if (schedule_.can_fail(node)) check_operand(node, operands[1]);
  operations_ += cost_of(node);
  return compute_element(shader_, node, operands);
}

Term Elements::broadcast(Value value, const Shape& shape, const Index& index) {
  return at(value, shader_.restride(index, shape, broadcast_strides(value.shape(), shape)));
}

Term Elements::slice(const Node& node, const Index& index) {
  const auto& [starts, steps] = *node.as<Slice>();
  const Shape& shape = node.output().shape();
  Ints strides = strides_of(node.inputs[0].shape());
  Index start;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Index first = starts[axis];
    if (shape[axis] == 1 && starts[axis] > 0 && count_between(shape, axis, shape.size()) > 1) {
      // The steps of a loop that was written out differ only in this, so as a parameter it lets them share a shader.
      const Term name = shader_.parameter(&node, static_cast<int>(axis), static_cast<uint32_t>(starts[axis]));
      first = {};
      first.terms.push_back({name, starts[axis], starts[axis]});
    }
    start = start + first * strides[axis];
    strides[axis] *= steps[axis];
  }
  return at(node.inputs[0], start + shader_.restride(index, shape, strides));
}

Term Elements::pad(const Node& node, const Index& index) {
  const Pad& pad = *node.as<Pad>();
  const Value x = node.inputs[0];
  const std::vector<Index> coordinates = shader_.coordinates(index, node.output().shape());
  Guarded source;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const auto [position, condition] = shader_.within(coordinates[axis] - pad.before[axis], x.shape()[axis]);
    source = {source.index * x.shape()[axis] + position, both(source.condition, condition)};
  }
  const Term fill = real_parameter(shader_, &node, 0, pad.value, x.element());
  return choose(source.condition, at(x, source.index), fill);
}

// It reads every part that the position may be in. A branch for each would keep the lanes from sharing their loads.
Term Elements::concat(const Node& node, const Index& index) {
  const size_t axis = node.as<Concat>()->axis;
  const AxisSplit split(node.output().shape(), axis);
  const std::vector<Index> place = shader_.coordinates(index, {split.outer, split.size * split.inner});
  Term element;
  int64_t start = 0;
  for (const Value part : node.inputs) {
    const int64_t length = part.count() / split.outer;
    const auto [position, condition] = shader_.within(place[1] - start, length);
    start += length;
    if (condition == "false") continue;
    const Term found = at(part, place[0] * length + position);
    element = element.empty() ? found : shader_.let(choose(condition, found, element));
  }
  return element;
}

Term Elements::gather(const Node& node, const Index& index) {
  const Gather& gather = *node.as<Gather>();
  const Value x = node.inputs[0];
  const AxisSplit split(x.shape(), gather.axis);
  const int64_t batches = count_between(x.shape(), 0, gather.batch_axes);
  const int64_t picks = node.inputs[1].count() / batches;
  const std::vector<Index> place = shader_.coordinates(index, {split.outer, picks, split.inner});
  const Index batch = batches == 1 ? Index() : shader_.quotient(place[0], split.outer / batches);
  const Term picked = at(node.inputs[1], batch * picks + place[1]);
  const Index row(shader_.let("min(bitcast<u32>(", picked, "), ", split.size - 1, "u)"), split.size);
  return at(x, (place[0] * split.size + row) * split.inner + place[2]);
}

Term Elements::flat_index(const Node& node, const Index& index) {
  const auto& [sizes, strides, rule] = *node.as<FlatIndex>();
  const Value x = node.inputs[0];
  const Integers n(DType::kInt64);
  Term sum = "i32(0)";
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const Term given =
        shader_.let(Integers(x.dtype()).to_long(at(x, index * std::ssize(sizes) + static_cast<int64_t>(axis))));
    const Term size = n.literal(sizes[axis]);
    const Term position =
        rule == IndexRule::kChecked ? given : shader_.let(choose(n.is_negative(given), n.add(given, size), given));
    if (schedule_.can_fail(node)) {
      report(node, axis, text(n.is_negative(position), " | !", n.less(position, size)), given,
             {"the index ", text(" is out of range for an axis of size ", sizes[axis])});
    }
    const Term nearest = n.min(shader_.let(n.max(position, n.literal(0))), n.literal(sizes[axis] - 1));
    sum += text(" + bitcast<i32>(", nearest, ".x) * ", static_cast<int32_t>(strides[axis]));
  }
  ++operations_;
  return sum;
}

void Elements::check_operand(const Node& node, const Term& operand) {
  const Integers n(node.inputs[1].dtype());
  if (node.as<Binary>()->op != BinaryOp::kPow)
    return report(node, 0, n.equal(operand, n.literal(0)), "vec2u()", {"an integer is divided by 0", {}});
  report(node, 0, n.is_negative(operand), n.to_long(operand), {"an integer is raised to the negative power ", ""});
}

}  // namespace tensorlane::webgpu
