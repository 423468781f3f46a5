#include "formats/tflite/operator.h"

#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "formats/tflite/tensors.h"

namespace tensorlane::tflite {

Operator::Operator(const Subgraph& subgraph, size_t position, Scope& scope)
    : subgraph_(subgraph),
      position_(position),
      op_(*subgraph.file->subgraph(subgraph.index).operators()->Get(position)),
      scope_(scope) {
  charge_work(128 * static_cast<double>(input_count() + output_count()));
}

int32_t Operator::input_slot(size_t i) const {
  if (!has_input(i)) malformed("input ", i, " is missing");
  return op_.inputs()->Get(i);
}

int32_t Operator::output_slot(size_t i) const {
  if (i >= output_count()) malformed("output ", i, " is missing");
  return op_.outputs()->Get(i);
}

void Operator::replace_input(size_t i, Value value) {
  replaced_inputs_.resize(input_count());
  replaced_inputs_[i] = value;
}

void Operator::replace_output(size_t i, const TensorType& type) {
  while (replaced_outputs_.size() < output_count())
    replaced_outputs_.push_back(declared_output(replaced_outputs_.size()));
  replaced_outputs_[i] = type;
}

const TensorType& Operator::declared_output(size_t i) const {
  return i < replaced_outputs_.size() ? replaced_outputs_[i] : subgraph_.declared[output_slot(i)];
}

Value Operator::input(size_t i) const {
  if (i < replaced_inputs_.size() && replaced_inputs_[i]) return replaced_inputs_[i];
  const Slot slot = input_slot(i);
  return subgraph_.is_state[slot] ? scope_.load(variable_of(slot)) : scope_.get(slot);
}

Values Operator::inputs() const {
  Values values;
  for (size_t i = 0; i < input_count(); ++i) values.push_back(input(i));
  return values;
}

bool Operator::has_interpreted_input() const {
  return std::ranges::any_of(ints_of(op_.inputs()),
                             [&](int64_t slot) { return slot >= 0 && scope_.is_interpreted(slot); });
}

bool Operator::has_lists() const {
  return std::ranges::any_of(joined(ints_of(op_.inputs()), ints_of(op_.outputs())),
                             [&](int64_t slot) { return slot >= 0 && is_list(subgraph_.tensor(slot)); });
}

Tensor Operator::known(size_t i) const {
  if (i < replaced_inputs_.size() && replaced_inputs_[i] && input(i).is_constant()) return input(i).constant().tensor();
  if (!subgraph_.is_state[input_slot(i)]) return scope_.known(input_slot(i));
  scope_.interpret();
  return input(i).constant().tensor();
}

Ints Operator::ints(size_t i) const {
  if (!is_integer(input(i).dtype())) malformed("input ", i, " must hold integers, but is ", input(i).type());
  charge_work(8 * static_cast<double>(input(i).count()));
  return read_integers(known(i));
}

Ints Operator::ints(size_t i, size_t count) const {
  if (std::cmp_not_equal(input(i).count(), count)) {
    invalid("input ", i, " must hold ", count, " integer(s), but is ", input(i).type());
  }
  return ints(i);
}

void Operator::interpret_unless_constant(std::initializer_list<size_t> inputs) const {
  if (!std::ranges::all_of(inputs, [&](size_t i) { return input(i).is_constant(); })) scope_.interpret();
}

Bounds bounds_of(Activation activation) {
  switch (activation) {
    case Activation::NONE: return {};
    case Activation::RELU: return {.min = 0};
    case Activation::RELU6: return {0, 6};
    case Activation::RELU_N1_TO_1: return {-1, 1};
    default: unsupported("the fused activation ", fb::EnumNameActivationFunctionType(activation), " is not supported");
  }
}

Result Operator::result(Activation activation) const { return {declared_output().element, bounds_of(activation)}; }

std::vector<ElementType> Operator::intermediates() const {
  std::vector<ElementType> elements;
  for (const int64_t slot : ints_of(op_.intermediates()))
    elements.push_back(read_scaled_element(file(), subgraph_.tensor(slot)));
  return elements;
}

size_t Operator::variable_of(Slot slot) const {
  const TensorType& type = subgraph_.declared[slot];
  // LiteRT starts an int8 variable at its zero point, and any other with zero bytes.
  const auto first = [&] {
    return type.dtype() == DType::kInt8 ? Tensor::zeros(type) : Tensor{type, Bytes::zeroed(type.byte_size())};
  };
  return scope_.variable(text("tensor ", subgraph_.index, " ", slot), first);
}

size_t Operator::own_variable(const TensorType& type, const FirstValue& first) const {
  return scope_.variable(text("operator ", subgraph_.index, " ", position_, " ", type), first);
}

size_t Operator::own_variable(const TensorType& type) const {
  return own_variable(type, [&] { return Tensor::zeros(type); });
}

void Operator::assign(Slot slot, Value value) const {
  if (is_list(subgraph_.tensor(slot))) return scope_.set(slot, value);
  const ElementType& element = subgraph_.declared[slot].element;
  if (value.dtype() != element.dtype()) malformed("it gives ", value.type(), ", but the file declares ", element);
  // LiteRT's operators that move data copy its bytes, whatever scale the output declares.
  const Value stored = scope_.builder().reinterpret(value, element);
  if (subgraph_.is_state[slot]) scope_.store(variable_of(slot), stored);
  scope_.set(slot, stored);
}

void Operator::update(size_t i, Value value) const {
  if (subgraph_.is_state[input_slot(i)]) assign(input_slot(i), scope_.builder().reshape(value, input(i).shape()));
}

void Operator::finish(const Values& outputs) const {
  if (scope_.is_suspended()) return;
  if (outputs.size() != output_count())
    malformed("it gives ", outputs.size(), " output(s), but the file lists ", output_count());
  for (size_t i = 0; i < outputs.size(); ++i) assign(output_slot(i), outputs[i]);
}

}  // namespace tensorlane::tflite
