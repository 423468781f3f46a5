#include "formats/tflite/operator.h"

#include <array>

namespace tensorlane::tflite {

Slot Operator::input_slot(size_t i) const {
  if (!has_input(i)) invalid("input ", i, " is missing");
  return op_.inputs()->Get(i);
}

Values Operator::inputs() const {
  Values values;
  for (size_t i = 0; i < input_count(); ++i) values.push_back(input(i));
  return values;
}

Ints Operator::ints(size_t i) const {
  if (!is_integer(input(i).dtype())) invalid("input ", i, " must hold integers, but is ", input(i).type());
  return read_integers(known(i));
}

Ints Operator::ints(size_t i, size_t count) const {
  if (std::cmp_not_equal(input(i).count(), count))
    invalid("input ", i, " must hold ", count, " integer(s), but is ", input(i).type());
  return ints(i);
}

const TensorType& Operator::declared_output(size_t i) const {
  if (i >= output_count()) invalid("output ", i, " is missing");
  return declared_[op_.outputs()->Get(i)];
}

Result Operator::result(Activation activation) const {
  const ElementType& element = declared_output().element;
  switch (activation) {
    case Activation::NONE: return {element};
    case Activation::RELU: return {element, {.min = 0}};
    case Activation::RELU6: return {element, {0, 6}};
    case Activation::RELU_N1_TO_1: return {element, {-1, 1}};
    default: unsupported("the fused activation ", fb::EnumNameActivationFunctionType(activation), " is not supported");
  }
}

const void* Operator::table_or_empty(const void* table) {
  // A vtable without fields, then a table that points back to it.
  alignas(4) static constexpr std::array<uint8_t, 8> kEmpty{4, 0, 4, 0, 4, 0, 0, 0};
  return table != nullptr ? table : &kEmpty[4];
}

std::span<const uint8_t> Operator::custom_options() const {
  const auto* bytes = op_.custom_options();
  return {bytes == nullptr ? nullptr : bytes->data(), length_of(bytes)};
}

void Operator::finish(const Values& outputs) const {
  if (outputs.size() != output_count())
    invalid("it gives ", outputs.size(), " output(s), but the file lists ", output_count());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const ElementType& element = declared_output(i).element;
    if (outputs[i].dtype() != element.dtype())
      invalid("it gives ", outputs[i].type(), ", but the file declares ", element);
    // LiteRT's operators that move data copy its bytes, whatever scale the output declares.
    scope_.set(op_.outputs()->Get(i), scope_.builder().reinterpret(outputs[i], element));
  }
}

}  // namespace tensorlane::tflite
