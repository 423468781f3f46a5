#include "base/json.h"

#include <cmath>

#include "base/error.h"
#include "base/limits.h"

namespace tensorlane {

Json::Json(double number) {
  if (std::isnan(number)) {
    text_ = quote("NaN");
  } else if (std::isinf(number)) {
    text_ = number < 0 ? "-1e999" : "1e999";
  } else {
    text_ = text(number);
  }
}

Json Json::array(std::initializer_list<Json> items) {
  Json json;
  json.text_ = "[]";
  for (const Json& item : items) json.push(item);
  return json;
}

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json json;
  json.text_ = "{}";
  for (const auto& [key, value] : members) json.set(key, value);
  return json;
}

void Json::insert(std::string_view member) {
  if (text_.size() + member.size() > kMaxTextBytes)
    fail(ErrorCode::kLimitExceeded, "The model's description is over the limit of ", kMaxTextBytes >> 20, " MiB");
  const char close = text_.back();
  text_.pop_back();
  if (text_.size() > 1) text_ += ',';
  text_ += member;
  text_ += close;
}

}  // namespace tensorlane
