// Branches and loops. converter_control.cpp makes their functions, and says what their inputs are.
#include "formats/onnx/operators/control_flow.h"

#include <cstring>

#include "base/budget.h"
#include "base/limits.h"

namespace tensorlane::onnx {
namespace {

// A condition has two values, so each gets a stage, into which its branch is inlined.
Values branch(Builder& /*b*/, const Operator& op) {
  const Step& step = op.step();
  const size_t taken = read_condition(op.known(0)) ? 0 : 1;
  Values arguments;
  for (size_t i = 0; i < step.groups[taken]; ++i) arguments.push_back(op.input(1 + taken * step.groups[0] + i));
  return op.scope().call(step.functions[taken], arguments);
}

// A stack has spare rows, and doubles when they run out, so that a loop takes linear time. Only its own loop has it
// until the end, and each row is written once, so it is filled in place.
Value push_on_stack(Builder& b, const Operator& op) {
  if (op.scope().collect(op.input(0), op.input(1))) return op.input(0);
  op.scope().interpret();
  Tensor stack = op.known(0);
  const Tensor item = op.known(1);
  const int64_t row = op.integer(2);
  const size_t size = item.bytes.size();
  if (row > 0 && TensorType{stack.type.element, axes_between(stack.shape(), 1)} != item.type)
    invalid("a scan output changes its type to ", item.type, " in iteration ", row);
  if (row == stack.shape()[0]) {
    const int64_t most = kMaxTensorBytes / std::max<int64_t>(size, 1);
    const Shape shape = joined({std::max(row + 1, std::min(2 * row, most))}, item.shape());
    const Tensor full = std::exchange(stack, Tensor::uninitialized({item.type.element, shape}));
    std::memcpy(stack.bytes.data(), full.bytes.data(), full.bytes.size());
  }
  charge_work(static_cast<double>(size));
  std::memcpy(stack.bytes.data() + row * size, item.bytes.data(), size);
  return b.constant(stack);
}

// Runs the loop on the inputs from the third on, and gives its states and the filled part of its stacks.
Values run_loop(Builder& b, const Operator& op, int64_t trip_count, bool condition, const Values& operands) {
  const Step& step = op.step();
  const auto scalar = [&](DType dtype, int64_t value) {
    return b.constant(Tensor::of_integers({dtype, {}}, {&value, 1}));
  };
  Values carried{scalar(DType::kInt64, 0), scalar(DType::kInt64, trip_count), scalar(DType::kBool, condition ? 1 : 0)};
  const size_t first = carried.size();
  for (const Value operand : operands) carried.push_back(operand);
  carried = op.scope().loop(step.functions[0], step.functions[1], carried);
  Values results;
  for (size_t i = 0; i < step.groups[0] + step.groups[1] && !carried.empty(); ++i) {
    Value& result = results.emplace_back(carried[first + i]);
    if (i < step.groups[0] || !result.is_constant()) continue;
    Tensor stack = result.constant().tensor();
    stack.type.shape[0] = read_integers(carried[0].constant().tensor())[0];
    stack.bytes = stack.bytes.slice(0, stack.type.byte_size());
    result = b.constant(stack);
  }
  return results;
}

Values operands_of(const Operator& op) {
  Values operands;
  for (size_t i = 2; i < op.input_count(); ++i) operands.push_back(op.input(i));
  return operands;
}

Values loop(Builder& b, const Operator& op) {
  op.interpret_unless_constant({0, 1});
  const Values operands = operands_of(op);
  return run_loop(b, op, op.has_input(0) ? op.integer(0) : INT64_MAX, !op.has_input(1) || read_condition(op.known(1)),
                  operands);
}

// The order that brings an axis to the front.
Ints order_from(size_t rank, int64_t axis) {
  Ints order = iota(rank);
  const auto moved = order.begin() + static_cast<ptrdiff_t>(resolve_axis(axis, rank));
  std::rotate(order.begin(), moved, moved + 1);
  return order;
}

int64_t item_or_zero(const Ints& list, size_t i) { return i < list.size() ? list[i] : 0; }

Values scan(Builder& b, const Operator& op) {
  Values operands = operands_of(op);
  const std::vector<size_t>& groups = op.step().groups;
  const size_t first_scanned = groups[0] + groups[1];
  // In opset 8 all states, inputs and outputs have a batch axis first.
  const bool has_batch = op.opset() < 9;
  for (size_t i = 0; i < first_scanned + groups[2] && has_batch; ++i) {
    if (i >= groups[0] && i < first_scanned) continue;
    if (operands[i].dim(0) != 1) unsupported("in opset 8, only a batch of 1 is supported");
    operands[i] = b.reshape(operands[i], axes_between(operands[i].shape(), 1));
  }
  for (size_t i = 0; i < groups[2]; ++i) {
    Value& x = operands[first_scanned + i];
    x = b.transpose(x, order_from(x.rank(), item_or_zero(op.get_ints("scan_input_axes"), i)));
    if (item_or_zero(op.get_ints(has_batch ? "directions" : "scan_input_directions"), i) != 0) x = b.reverse(x, 0);
    const int64_t length = operands[first_scanned].dim(0);
    if (x.dim(0) != length) invalid("it cannot scan ", length, " and ", x.dim(0), " items together");
  }
  Values results = run_loop(b, op, operands[first_scanned].dim(0), true, operands);
  for (size_t i = groups[0]; i < results.size(); ++i) {
    Value& y = results[i];
    if (item_or_zero(op.get_ints("scan_output_directions"), i - groups[0]) != 0) y = b.reverse(y, 0);
    y = b.transpose(y, inverse_of(order_from(y.rank(), item_or_zero(op.get_ints("scan_output_axes"), i - groups[0]))));
  }
  for (Value& y : results) y = has_batch ? b.expand_dims(y, 0) : y;
  return results;
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"If", branch, Lowering::kAsStored},
    {"Loop", loop, Lowering::kAsStored},
    {"Scan", scan, Lowering::kAsStored},
    {"SequenceMap", loop, Lowering::kAsStored},
});

}  // namespace

constexpr Lowering kPushOnStack{"", push_on_stack, Lowering::kAsStored};

Family control_flow_operators() { return kOperators; }

}  // namespace tensorlane::onnx
