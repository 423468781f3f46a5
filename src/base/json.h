// Writes JSON, which is how descriptions and plans reach JavaScript.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"

namespace tensorlane {

class Json {
 public:
  Json() = default;
  Json(bool value) : text_(value ? "true" : "false") {}
  template <std::integral T>
  Json(T number) : text_(text(number)) {}
  // JSON has no NaN, so it is written as a string, which JavaScript converts where it expects a number.
  Json(double number);
  Json(std::string_view string) : text_(quote(string)) {}
  Json(const char* string) : text_(quote(string)) {}
  Json(const std::string& string) : text_(quote(string)) {}
  template <class T>
  Json(const std::vector<T>& items) : text_("[]") {
    for (const T& item : items) push(item);
  }

  static Json array(std::initializer_list<Json> items = {});
  static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {});

  // Adds to an array.
  void push(const Json& item) { insert(item.text_); }
  // Adds to an object.
  void set(std::string_view key, const Json& value) { insert(text(quote(key), ":", value.text_)); }

  const std::string& str() const { return text_; }

 private:
  void insert(std::string_view member);

  std::string text_ = "null";
};

}  // namespace tensorlane
