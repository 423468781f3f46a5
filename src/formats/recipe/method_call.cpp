#include "formats/recipe/method_call.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "graph/shape_rules.h"

namespace tensorlane::recipe {
namespace {

uint64_t halves_at(const JsonValue& value, int64_t first) {
  return static_cast<uint32_t>(value.item(first).integer()) | static_cast<uint64_t>(value.item(first + 1).integer())
                                                                  << 32;
}

int64_t unsigned_long(int64_t value, std::string_view name) {
  if (!std::in_range<uint32_t>(value)) invalid(name, " cannot be ", value);
  return value;
}

}  // namespace

double number_in(const JsonValue& value) { return std::bit_cast<double>(halves_at(value, 0)); }

std::string_view choice_in(const JsonValue& value, std::string_view name, Choices choices) {
  std::string all;
  for (const std::string_view choice : choices) {
    if (choice == value.string()) return choice;
    all += text(all.empty() ? "" : ", ", quote(choice));
  }
  invalid(name, " must be one of ", all, ", not ", quote(value.string()));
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

bool MethodCall::flag(std::string_view name, bool fallback) const {
  return find(name) != nullptr ? arguments_.at(name).flag() : fallback;
}

int64_t MethodCall::integer(std::string_view name) const { return unsigned_long(arguments_.at(name).integer(), name); }

int64_t MethodCall::integer(std::string_view name, int64_t fallback) const {
  return find(name) != nullptr ? integer(name) : fallback;
}

Ints MethodCall::integers(std::string_view name) const {
  Ints values = arguments_.at(name).integers();
  for (const int64_t value : values) unsigned_long(value, name);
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
  return find(name) != nullptr ? number_in(arguments_.at(name)) : fallback;
}

Tensor MethodCall::scalar(std::string_view name, DType dtype, double fallback) const {
  const double value = number(name, fallback);
  // A bigint has two more halves, those of its magnitude.
  if (find(name) == nullptr || arguments_.at(name).items().size() < 4 || size_of(dtype) < 8)
    return Tensor::filled(dtype, value);
  const bool is_signed = dtype == DType::kInt64;
  const uint64_t magnitude = halves_at(arguments_.at(name), 2);
  const uint64_t bits = value < 0 ? 0 - std::min<uint64_t>(magnitude, is_signed ? uint64_t{1} << 63 : 0)
                                  : std::min<uint64_t>(magnitude, is_signed ? INT64_MAX : UINT64_MAX);
  return {{dtype, {}}, Bytes::copy_of(&bits, sizeof bits)};
}

std::string_view MethodCall::choice(std::string_view name, Choices choices) const {
  return find(name) != nullptr ? choice_in(arguments_.at(name), name, choices) : *choices.begin();
}

DType MethodCall::data_type(std::string_view name, DType fallback) const {
  return find(name) != nullptr ? dtype_named(arguments_.at(name).string()) : fallback;
}

}  // namespace tensorlane::recipe
