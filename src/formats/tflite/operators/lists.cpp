// TensorFlow's lists of tensors, as Flex operators and as LiteRT's own custom ones.
//
// A list is held as the stack of its items, which must therefore have one shape. Items that were never set are zeros.
// Until an item is set, that shape may be known only in part. Such a "blank" list is an empty tensor of a type that no
// item can have, whose sizes after the first two record what is known.
#include <algorithm>

#include "formats/tflite/flex_options.h"
#include "formats/tflite/lowering.h"
#include "ops/indexing.h"
#include "ops/padding.h"

namespace tensorlane::tflite {
namespace {

constexpr DType kBlank = DType::kUint4;
// A pattern is a shape with -1 for any size, or this alone for any rank. A blank list stores each entry less this.
constexpr int64_t kAnyRank = -2;

bool is_blank(Value list) { return list.dtype() == kBlank; }
int64_t count_items(Value list) { return list.dim(0); }

Value blank_list(Builder& b, int64_t length, Ints pattern) {
  if (length < 0) invalid("a list cannot have ", length, " items");
  for (int64_t& size : pattern) size -= kAnyRank;
  return b.zeros({kBlank, joined({length, 0}, pattern)});
}

Ints pattern_of(Value list) {
  Ints pattern = axes_between(list.shape(), std::min<size_t>(is_blank(list) ? 2 : 1, list.rank()));
  for (int64_t& size : pattern) size += is_blank(list) ? kAnyRank : 0;
  return pattern;
}

// Reads an input that gives the items' shape. A scalar stands for any rank.
Ints read_pattern(const Operator& op, size_t input) {
  if (op.input(input).rank() == 0) return {kAnyRank};
  Ints pattern = op.ints(input);
  for (int64_t& size : pattern) size = std::clamp<int64_t>(size, -1, INT32_MAX);
  return pattern;
}

// Gives the pattern that says all that two others do. Throws if they disagree.
Ints merged(const Ints& first, const Ints& second) {
  if (first == Ints{kAnyRank}) return second;
  if (second == Ints{kAnyRank}) return first;
  Ints both = first;
  bool agree = first.size() == second.size();
  for (size_t axis = 0; agree && axis < both.size(); ++axis) {
    both[axis] = std::max(first[axis], second[axis]);
    agree = first[axis] == second[axis] || std::min(first[axis], second[axis]) < 0;
  }
  if (!agree) invalid("the items of a list must have one shape, and not ", first, " and ", second);
  return both;
}

// The shape of the list's stack, if its items are to be of this type and to fit this pattern.
Shape stack_shape(Value list, DType dtype, const Ints& pattern) {
  if (!is_blank(list)) list.require_dtype(dtype);
  const Shape item = merged(pattern_of(list), pattern);
  if (std::ranges::any_of(item, [](int64_t size) { return size < 0; }))
    invalid("no item of the list is set, and their shape is not known");
  return joined({count_items(list)}, item);
}

Value stack_of(Builder& b, Value list, const ElementType& element, const Ints& pattern) {
  const Shape shape = stack_shape(list, element.dtype(), pattern);
  return is_blank(list) ? b.broadcast(b.zeros({element, {}}), shape) : b.reinterpret(list, element);
}

// The stack of the first input, for an operator that gives its items as one output and is told their shape by one
// input.
Value read_stack(Builder& b, const Operator& op, size_t shape_input, size_t output = 0) {
  const Value list = op.input(0);
  // A list with items has no need of a shape, which could end the stage.
  return stack_of(b, list, op.declared_output(output).element,
                  is_blank(list) ? read_pattern(op, shape_input) : pattern_of(list));
}

Value resized(Builder& b, Value list, int64_t length) {
  return is_blank(list) || length < 0 ? blank_list(b, length, pattern_of(list)) : fit_axis(b, list, 0, length);
}

// Makes a list long enough for these indices.
Value grown(Builder& b, Value list, const Ints& indices) {
  int64_t length = count_items(list);
  for (const int64_t index : indices) length = std::max(length, std::min<int64_t>(index, INT32_MAX) + 1);
  return resized(b, list, length);
}

// Sets one item for each index.
Value with_items(Builder& b, Value list, Value indices, Value items) {
  const Shape shape =
      stack_shape(list, items.dtype(), axes_between(items.shape(), std::min(indices.rank(), items.rank())));
  return b.scatter(is_blank(list) ? b.zeros({items.element(), {}}) : list, shape, indices, items);
}

Value reserve(Builder& b, const Operator& op) { return blank_list(b, op.integer(1), read_pattern(op, 0)); }
Value empty(Builder& b, const Operator& op) { return blank_list(b, 0, read_pattern(op, 0)); }
Value from_tensor(Builder& /*b*/, const Operator& op) { return op.input(0); }
Value length(Builder& b, const Operator& op) {
  return b.scalar(static_cast<double>(count_items(op.input(0))), DType::kInt32);
}

Value element_shape(Builder& b, const Operator& op) {
  const Ints pattern = pattern_of(op.input(0));
  return b.convert(pattern == Ints{kAnyRank} ? b.scalar(-1, DType::kInt32) : b.indices(pattern),
                   op.declared_output().element);
}

Value stack(Builder& b, const Operator& op) { return read_stack(b, op, 1); }

Value flex_stack(Builder& b, const Operator& op) {
  const int64_t expected = FlexOptions(op.custom_options()).attribute("num_elements", -1);
  const int64_t count = count_items(op.input(0));
  if (expected != -1 && expected != count) invalid("expected a list of ", expected, " items, found ", count);
  return stack(b, op);
}

// Serves TensorListGather too, whose indices are a list.
Value get_item(Builder& b, const Operator& op) { return b.gather(read_stack(b, op, 2), op.input(1), 0); }

// The second output has the size of each item along the axis on which they are joined.
Values concatenate(Builder& b, const Operator& op) {
  const Value items = read_stack(b, op, 1);
  const Value sizes = b.broadcast(b.scalar(static_cast<double>(items.dim(1)), DType::kInt64), {items.dim(0)});
  return {b.reshape(items, joined({items.dim(0) * items.dim(1)}, axes_between(items.shape(), 2))), sizes};
}

// A list that may grow has a new shape at each step of its loop, so these are not worth stages of their own.
Value set_or_append(Builder& b, const Operator& op) {
  op.interpret_unless_constant({1});
  return with_items(b, grown(b, op.input(0), op.ints(1)), op.input(1), op.input(2));
}

Value push_back(Builder& b, const Operator& op) {
  op.interpret_unless_constant({0});
  const Value item = op.input(1);
  return b.concat({stack_of(b, op.input(0), item.element(), item.shape()), b.expand_dims(item, 0)}, 0);
}

Values pop_back(Builder& b, const Operator& op) {
  op.interpret_unless_constant({0});
  const Value items = read_stack(b, op, 1, 1);
  const int64_t last = count_items(items) - 1;
  if (last < 0) invalid("the list is empty");
  return {resized(b, op.input(0), last), b.gather(items, b.scalar(static_cast<double>(last), DType::kInt32), 0)};
}

Value resize(Builder& b, const Operator& op) {
  op.interpret_unless_constant({1});
  return resized(b, op.input(0), op.integer(1));
}

// A loop updates its list in place, so it takes time in proportion to its steps.
Value set_item(Builder& b, const Operator& op) {
  if (FlexOptions(op.custom_options()).attribute("resize_if_index_out_of_bounds", 0) != 0) return set_or_append(b, op);
  const Value list = op.input(0);
  const Value item = op.input(2);
  const Value index = b.reshape(op.input(1), {});
  if (is_blank(list)) return with_items(b, list, index, item);
  stack_shape(list, item.dtype(), item.shape());
  return write_row(b, list, index, b.expand_dims(item, 0));
}

Value scatter_into(Builder& b, const Operator& op) {
  op.interpret_unless_constant({2});
  return with_items(b, grown(b, op.input(0), op.ints(2)), op.input(2), op.input(1));
}

Value scatter(Builder& b, const Operator& op) {
  op.interpret_unless_constant({1, 3});
  const Value list = blank_list(b, std::max<int64_t>(op.integer(3), 0), read_pattern(op, 2));
  return with_items(b, grown(b, list, op.ints(1)), op.input(1), op.input(0));
}

constexpr auto kOperators = [] {
  auto rows = std::to_array<Lowering>({
      {"FlexEmptyTensorList", empty},
      {"FlexTensorListConcatV2", concatenate},
      {"FlexTensorListElementShape", element_shape},
      {"FlexTensorListFromTensor", from_tensor},
      {"FlexTensorListGather", get_item},
      {"FlexTensorListGetItem", get_item},
      {"FlexTensorListLength", length},
      {"FlexTensorListPopBack", pop_back},
      {"FlexTensorListPushBack", push_back},
      {"FlexTensorListReserve", reserve},
      {"FlexTensorListResize", resize},
      {"FlexTensorListScatterIntoExistingList", scatter_into},
      {"FlexTensorListScatterV2", scatter},
      {"FlexTensorListSetItem", set_item},
      {"FlexTensorListStack", flex_stack},
      {"TensorListElementShape", element_shape},
      {"TensorListFromTensor", from_tensor},
      {"TensorListGetItem", get_item},
      {"TensorListLength", length},
      {"TensorListPopBack", pop_back},
      {"TensorListPushBack", push_back},
      {"TensorListReserve", reserve},
      {"TensorListSetItem", set_or_append},
      {"TensorListStack", stack},
  });
  for (Lowering& row : rows) row = row.with_lists();
  return rows;
}();

}  // namespace

Family list_operators() { return kOperators; }

}  // namespace tensorlane::tflite
