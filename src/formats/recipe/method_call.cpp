#include "formats/recipe/method_call.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "graph/shape_rules.h"
#include "recipe_generated.h"

namespace tensorlane::recipe {
namespace {

using flatbuffers::GetStringView;

int64_t whole_number(double value, std::string_view name, double least = 0) {
  const bool is_in_range = value >= least && value <= UINT32_MAX && value == std::trunc(value);
  if (!is_in_range) invalid(name, " cannot be ", value);
  return static_cast<int64_t>(value);
}

template <class Field>
const Field& required(const Field* field, std::string_view name, const char* kind) {
  if (field == nullptr) invalid(quote(name), " must be ", kind);
  return *field;
}

}  // namespace

std::string_view choice_in(std::string_view given, std::string_view name, Choices choices) {
  std::string all;
  for (const std::string_view choice : choices) {
    if (choice == given) return choice;
    all += text(all.empty() ? "" : ", ", quote(choice));
  }
  invalid(name, " must be one of ", all, ", not ", quote(given));
}

Value MethodCall::operand(std::string_view name) const {
  const Value value = optional(name);
  if (!value) invalid(name, " is missing");
  return value;
}

Value MethodCall::optional(std::string_view name) const {
  const auto found = std::ranges::find(operands_, name, &Operand::name);
  return found == operands_.end() ? Value() : found->value;
}

Value MethodCall::optional(std::string_view name, const Shape& shape) const {
  const Value value = optional(name);
  if (value && value.shape() != shape) invalid(name, " must have the shape ", shape, ", not ", value.shape());
  return value;
}

Values MethodCall::list(std::string_view name) const {
  Values values;
  for (const Operand& operand : operands_) {
    if (operand.name == name) values.push_back(operand.value);
  }
  return values;
}

const fb::Argument* MethodCall::find(std::string_view name) const {
  for (const fb::Argument* member : *arguments_.members()) {
    if (GetStringView(member->name()) == name) return member;
  }
  return nullptr;
}

const fb::Argument& MethodCall::argument(std::string_view name) const {
  const fb::Argument* member = find(name);
  if (member == nullptr) invalid(quote(name), " is missing");
  return *member;
}

bool MethodCall::is_list(std::string_view name) const { return argument(name).numbers() != nullptr; }

bool MethodCall::flag(std::string_view name, bool fallback) const { return number(name, fallback ? 1 : 0) != 0; }

int64_t MethodCall::integer(std::string_view name) const { return whole_number(argument(name).number(), name); }

int64_t MethodCall::integer(std::string_view name, int64_t fallback) const {
  return find(name) != nullptr ? integer(name) : fallback;
}

int64_t MethodCall::signed_integer(std::string_view name, int64_t fallback) const {
  return find(name) != nullptr ? whole_number(argument(name).number(), name, INT32_MIN) : fallback;
}

Ints MethodCall::integers(std::string_view name) const {
  Ints values;
  for (const double value : numbers(name)) values.push_back(whole_number(value, name));
  return values;
}

Ints MethodCall::integers(std::string_view name, const Ints& fallback) const {
  Ints values = find(name) != nullptr ? integers(name) : fallback;
  if (values.size() != fallback.size()) invalid(name, " must have ", fallback.size(), " items, not ", values);
  return values;
}

int64_t MethodCall::axis() const { return static_cast<int64_t>(resolve_axis(integer("axis", 0), input().rank())); }

Ints MethodCall::axes(const Ints& fallback) const {
  Ints values = find("axes") != nullptr ? integers("axes") : fallback;
  if (sorted_axes(values, input().rank()).size() != values.size()) invalid("the axes ", values, " repeat");
  return values;
}

double MethodCall::number(std::string_view name, double fallback) const {
  return find(name) != nullptr ? argument(name).number() : fallback;
}

std::vector<double> MethodCall::numbers(std::string_view name) const {
  std::vector<double> values;
  for (const double value : required(argument(name).numbers(), name, "a list")) values.push_back(value);
  return values;
}

Tensor MethodCall::scalar(std::string_view name, DType dtype, double fallback) const {
  const double value = number(name, fallback);
  const uint64_t magnitude = find(name) != nullptr ? argument(name).magnitude() : 0;
  // Only a bigint has a magnitude, and only a 64-bit type needs more than a double's precision.
  if (magnitude == 0 || size_of(dtype) < 8) return Tensor::filled(dtype, value);
  const bool is_signed = dtype == DType::kInt64;
  const uint64_t bits = value < 0 ? 0 - std::min<uint64_t>(magnitude, is_signed ? uint64_t{1} << 63 : 0)
                                  : std::min<uint64_t>(magnitude, is_signed ? INT64_MAX : UINT64_MAX);
  return {{dtype, {}}, Bytes::copy_of(&bits, sizeof bits)};
}

std::string_view MethodCall::string(std::string_view name) const {
  return find(name) != nullptr ? GetStringView(argument(name).text()) : "";
}

std::vector<std::string_view> MethodCall::strings(std::string_view name) const {
  std::vector<std::string_view> values;
  for (const flatbuffers::String* value : required(argument(name).texts(), name, "a list"))
    values.push_back(GetStringView(value));
  return values;
}

MethodCall MethodCall::dictionary(std::string_view name) const {
  return {required(argument(name).dictionary(), name, "an object"), {}};
}

std::string_view MethodCall::choice(std::string_view name, Choices choices) const {
  return find(name) != nullptr ? choice_in(string(name), name, choices) : *choices.begin();
}

DType MethodCall::data_type(std::string_view name, DType fallback) const {
  return find(name) != nullptr ? dtype_named(string(name)) : fallback;
}

}  // namespace tensorlane::recipe
