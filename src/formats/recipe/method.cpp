#include "formats/recipe/method.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace tensorlane::recipe {
namespace {

constexpr std::array kFamilies{elementwise_methods,  image_methods,     indexing_methods,
                               matrix_methods,       movement_methods,  normalization_methods,
                               quantization_methods, recurrent_methods, reduction_methods};

constexpr Rule kTensor{"a tensor", kAny};

Json names_of(Types set) {
  Json names = Json::array();
  for (int index = 0; set >> index != 0; ++index) {
    if ((set >> index & 1) != 0) names.push(name_of(static_cast<DType>(index)));
  }
  return names;
}

Json limits_of(const Rule& rule) {
  return Json::object({{"dataTypes", names_of(rule.types)},
                       {"rankRange", Json::object({{"min", rule.least_rank}, {"max", rule.most_rank}})}});
}

void check(const Rule& rule, const TensorType& type) {
  if ((rule.types & types(type.dtype())) == 0)
    invalid(rule.name, " cannot be ", type.dtype(), ". It can be ", names_of(rule.types).str());
  if (type.shape.size() < rule.least_rank || type.shape.size() > rule.most_rank) {
    invalid(rule.name, " must have a rank of ", rule.least_rank,
            rule.least_rank == rule.most_rank ? "" : text(" to ", rule.most_rank), ", not the shape ", type.shape);
  }
  if (type.byte_size() == 0) invalid(rule.name, " cannot have the shape ", type.shape, ", which is empty");
}

void check_operands(std::span<const Rule> rules, std::span<const Operand> operands) {
  // This holds the first operand for each set of types, which the others must match.
  std::vector<std::pair<Types, const Operand*>> leaders;
  for (const Operand& operand : operands) {
    const auto rule = std::ranges::find_if(rules, [&](const Rule& each) { return operand.name == each.name; });
    if (rule == rules.end()) invalid("there is no operand ", quote(operand.name));
    check(*rule, operand.value.type());
    const auto leader = std::ranges::find_if(leaders, [&](const auto& each) { return each.first == rule->types; });
    if (leader == leaders.end()) {
      leaders.emplace_back(rule->types, &operand);
    } else if (const Operand& first = *leader->second; first.value.dtype() != operand.value.dtype()) {
      invalid(operand.name, " must be ", first.value.dtype(), " like ", first.name, ", not ", operand.value.dtype());
    }
  }
  if (operands.empty() || operands[0].name != rules[0].name) invalid(rules[0].name, " is missing");
}

}  // namespace

Json Method::limits() const {
  Json json = Json::object();
  for (const Rule& rule : rules_) json.set(rule.name, limits_of(rule));
  return json;
}

Values Method::apply(Builder& b, const fb::Arguments& arguments, std::vector<Operand> operands) const {
  check_operands(rules_, operands);
  const DType dtype = operands[0].value.dtype();
  bool has_widened = false;
  for (Operand& operand : operands) {
    if (halves_ == Halves::kKept || operand.value.dtype() != DType::kFloat16) continue;
    operand.value = b.dequantize(operand.value);
    has_widened = true;
  }
  const MethodCall call(arguments, std::move(operands), dtype, variant_);
  Values results = lower_one_ != nullptr ? Values{lower_one_(b, call)} : lower_many_(b, call);
  auto rule =
      std::ranges::find_if(rules_, [](const Rule& each) { return std::string_view(each.name).starts_with("output"); });
  for (Value& result : results) {
    if (has_widened && result.dtype() == DType::kFloat32) result = b.convert(result, DType::kFloat16);
    check(*rule, result.type());
    if (rule + 1 != rules_.end()) ++rule;
  }
  return results;
}

const Method& find_method(std::string_view name) {
  for (const auto family : kFamilies) {
    for (const Method& method : family()) {
      if (method.name() == name) return method;
    }
  }
  invalid("there is no method ", quote(name));
}

TensorType checked_type(DType dtype, const Shape& shape) {
  TensorType type{dtype, shape};
  check(kTensor, type);
  return type;
}

Json support_limits() {
  Json json = Json::object({{"preferredInputLayout", "nhwc"}, {"maxTensorByteLength", kMaxTensorBytes}});
  for (const char* name : {"input", "constant", "output"}) json.set(name, limits_of(kTensor));
  for (const auto family : kFamilies) {
    for (const Method& method : family()) json.set(method.name(), method.limits());
  }
  return json;
}

}  // namespace tensorlane::recipe
