#include "formats/onnx/operator.h"

#include "base/budget.h"
#include "base/error.h"
#include "formats/onnx/lowering.h"
#include "formats/onnx/tensors.h"

namespace tensorlane::onnx {
namespace {

using Kind = proto::Attribute::Kind;

void require_single(size_t i, Value input) {
  if (input.count() != 1) invalid("input ", i, " must hold one number, but is ", input.type());
}

}  // namespace

const proto::Attribute* Step::find(std::string_view name) const {
  for (const NamedAttribute& attribute : attributes) {
    if (attribute.name == name) return attribute.value;
  }
  return nullptr;
}

Operator::Operator(const Step& step, Scope& scope) : step_(step), scope_(scope) {
  charge_work(128 * static_cast<double>(input_count() + output_count() + step.attributes.size()));
}

Slot Operator::input_slot(size_t i) const {
  if (!has_input(i)) malformed("input ", i, " is missing");
  return step_.inputs[i];
}

Value Operator::input(size_t i) const {
  const Value x = stored_input(i);
  return step_.lowering->has(Lowering::kAsStored) ? x : scope_.builder().widen(x);
}

Values Operator::inputs() const {
  Values values{input(0)};
  for (size_t i = 1; i < input_count(); ++i) values.push_back(input(i));
  return values;
}

Ints Operator::ints(size_t i) const {
  const Value x = stored_input(i);
  if (!is_integer(x.dtype())) malformed("input ", i, " must hold integers, but is ", x.type());
  charge_work(8 * static_cast<double>(x.count()));
  return read_integers(known(i));
}

Reals Operator::reals(size_t i) const {
  const Value x = stored_input(i);
  if (x.dtype() > DType::kBool) malformed("input ", i, " must hold numbers, but is ", x.type());
  return read_reals(known(i));
}

int64_t Operator::integer(size_t i) const {
  require_single(i, stored_input(i));
  return ints(i)[0];
}

int64_t Operator::choice(size_t i) const {
  static_cast<void>(integer(i));  // Checks the input, and makes it a constant.
  return read_integers(stored_input(i).constant().tensor())[0];
}

double Operator::real(size_t i) const {
  require_single(i, stored_input(i));
  return reals(i)[0];
}

void Operator::interpret_unless_constant(std::initializer_list<size_t> inputs) const {
  for (const size_t i : inputs) {
    if (has_input(i) && !stored_input(i).is_constant()) scope_.interpret();
  }
}

const proto::Attribute* Operator::find(const char* name) const { return step_.find(name); }

const proto::Attribute& Operator::require(const char* name, Kind kind) const {
  const proto::Attribute* attribute = find(name);
  if (attribute == nullptr || attribute->kind != kind)
    malformed("the attribute ", name, attribute == nullptr ? " is missing" : " has the wrong type");
  return *attribute;
}

const proto::Attribute& Operator::list(const char* name, Kind kind) const {
  static const proto::Attribute empty;
  const proto::Attribute& found = has(name) ? require(name, kind) : empty;
  charge_work(8 * static_cast<double>(found.ints.size() + found.floats.size() + found.strings.size()));
  return found;
}

int64_t Operator::get_int(const char* name) const { return require(name, Kind::kInt).ints[0]; }

double Operator::get_float(const char* name, float otherwise) const {
  return has(name) ? require(name, Kind::kFloat).floats[0] : otherwise;
}

std::string_view Operator::get_string(const char* name) const { return require(name, Kind::kString).strings[0]; }

size_t Operator::get_choice(const char* name, std::initializer_list<const char*> choices) const {
  if (!has(name)) return 0;
  const std::string_view chosen = get_string(name);
  for (size_t i = 0; i < choices.size(); ++i) {
    if (chosen == choices.begin()[i]) return i;
  }
  unsupported("the ", name, " ", quote(chosen), " is not supported");
}

DType Operator::get_dtype(const char* name, DType otherwise) const {
  const int64_t data_type = get_int(name, 0);
  return data_type == 0 ? otherwise : dtype_of(data_type);
}

void Operator::finish(const Values& outputs) const {
  if (scope_.is_suspended()) return;
  DType precision = DType::kFloat32;
  for (size_t i = 0; i < input_count() && !step_.lowering->has(Lowering::kAsStored); ++i) {
    if (!has_input(i) || !is_float(stored_input(i).dtype())) continue;
    precision = stored_input(i).dtype();
    break;
  }
  for (size_t i = 0; i < output_count(); ++i) {
    if (!has_output(i)) continue;
    if (i >= outputs.size() || !outputs[i]) unsupported("its output ", i, " is not supported");
    const bool narrows = is_half(precision) && outputs[i].dtype() == DType::kFloat32;
    scope_.set(step_.outputs[i], narrows ? scope_.builder().narrow(outputs[i], precision) : outputs[i]);
  }
}

}  // namespace tensorlane::onnx
