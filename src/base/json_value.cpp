#include "base/json_value.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/error.h"

namespace tensorlane {

class JsonValue::Parser {
 public:
  Parser(std::string_view text, size_t most_values) : text_(text), most_values_(most_values) {}

  JsonValue whole() {
    JsonValue result = value(0);
    skip_space();
    if (at_ < text_.size()) refuse("the end");
    return result;
  }

 private:
  static constexpr int kMaxDepth = 32;

  [[noreturn]] void refuse(const char* expected) const {
    invalid("the JSON is malformed: expected ", expected, " at byte ", at_);
  }

  void skip_space() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take(std::string_view token) {
    if (!text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  bool take_mark(std::string_view mark) {
    skip_space();
    return take(mark);
  }

  JsonValue value(int depth) {
    if (depth > kMaxDepth) refuse("less nesting");
    if (++values_ > most_values_) fail(ErrorCode::kLimitExceeded, "the JSON has over ", most_values_, " values");
    JsonValue result;
    if (take_mark("null")) return result;
    if (take("[")) return collection(Kind::kArray, "]", depth);
    if (take("{")) return collection(Kind::kObject, "}", depth);
    if (take("\"")) {
      result.kind_ = Kind::kString;
      result.string_ = rest_of_string();
    } else if (const bool is_true = take("true"); is_true || take("false")) {
      result.kind_ = Kind::kBool;
      result.integer_ = is_true ? 1 : 0;
    } else {
      result.kind_ = Kind::kInteger;
      result.integer_ = number<int64_t>(text_.substr(at_), 10);
    }
    return result;
  }

  JsonValue collection(Kind kind, const char* closer, int depth) {
    JsonValue result;
    result.kind_ = kind;
    while (!take_mark(closer)) {
      if (!result.items_.empty() && !take(",")) refuse("a comma");
      std::string key;
      if (kind == Kind::kObject) {
        if (!take_mark("\"")) refuse("a name");
        key = rest_of_string();
        if (!take_mark(":")) refuse("a colon");
      }
      result.items_.emplace_back(value(depth + 1)).key_ = std::move(key);
    }
    return result;
  }

  template <class T>
  T number(std::string_view digits, int base) {
    T result = 0;
    const char* first = std::to_address(digits.begin());
    const auto [end, error] = std::from_chars(first, first + digits.size(), result, base);
    if (error != std::errc()) refuse("a value");
    at_ += end - first;
    return result;
  }

  uint32_t code_unit() {
    const size_t end = at_ + 4;
    const auto unit = number<uint32_t>(text_.substr(at_, 4), 16);
    if (at_ != end) refuse("a hexadecimal digit");
    return unit;
  }

  void append_code_point(std::string& out) {
    uint32_t point = code_unit();
    if (point >> 11 == 0xD800 >> 11) {
      const uint32_t low = point < 0xDC00 && take("\\u") ? code_unit() : 0;
      if (low >> 10 != 0xDC00 >> 10) refuse("a pair of surrogates");
      point = 0x10000 + ((point & 0x3FF) << 10) + (low & 0x3FF);
    }
    constexpr std::array<uint32_t, 4> kLeads{0, 0xC0, 0xE0, 0xF0};
    size_t tail = point < 0x800 ? (point < 0x80 ? 0 : 1) : (point < 0x10000 ? 2 : 3);
    out += static_cast<char>(kLeads[tail] | point >> 6 * tail);
    while (tail-- > 0) out += static_cast<char>(0x80 | (point >> 6 * tail & 0x3F));
  }

  std::string rest_of_string() {
    constexpr std::string_view kEscapes = "\"\\/bfnrt";
    constexpr std::string_view kEscaped = "\"\\/\b\f\n\r\t";
    std::string result;
    while (!take("\"")) {
      if (take("\\u")) {
        append_code_point(result);
        continue;
      }
      const bool is_escaped = take("\\");
      if (at_ == text_.size() || static_cast<uint8_t>(text_[at_]) < ' ') refuse("the end of a string");
      const size_t escape = is_escaped ? kEscapes.find(text_[at_]) : 0;
      if (escape == std::string_view::npos) refuse("an escape");
      result += is_escaped ? kEscaped[escape] : text_[at_];
      ++at_;
    }
    return result;
  }

  std::string_view text_;
  size_t most_values_;
  size_t values_ = 0;
  size_t at_ = 0;
};

JsonValue JsonValue::parse(std::string_view text, size_t most_values) { return Parser(text, most_values).whole(); }

const JsonValue& JsonValue::as(Kind kind) const {
  // In the order of Kind.
  constexpr std::array kNames{"null", "true or false", "an integer", "a string", "a list", "an object"};
  if (kind != kind_) invalid(key_.empty() ? "a value" : quote(key_), " must be ", kNames[static_cast<size_t>(kind)]);
  return *this;
}

std::vector<int64_t> JsonValue::integers() const {
  std::vector<int64_t> numbers;
  for (const JsonValue& item : items()) numbers.push_back(item.integer());
  return numbers;
}

const JsonValue& JsonValue::item(int64_t index) const {
  if (index < 0 || index >= std::ssize(items())) invalid("a list has no item ", index);
  return items_[index];
}

const JsonValue* JsonValue::find(std::string_view key) const {
  const std::span all = members();
  const auto found = std::ranges::find(all, key, &JsonValue::key_);
  return found == all.end() ? nullptr : &*found;
}

const JsonValue& JsonValue::at(std::string_view key) const {
  const JsonValue* member = find(key);
  if (member == nullptr) invalid(quote(key), " is missing");
  return *member;
}

}  // namespace tensorlane
