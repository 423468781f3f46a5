// Reads JSON whose numbers are all integers, which is how recipes and safetensors headers are written.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tensorlane {

// Each accessor throws `invalid` for a value of another kind.
class JsonValue {
 public:
  enum class Kind : uint8_t { kNull, kBool, kInteger, kString, kArray, kObject };

  // Each value takes some tens of bytes, so text from a file should come with a limit.
  static JsonValue parse(std::string_view text, size_t most_values = SIZE_MAX);

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::kNull; }
  bool is_array() const { return kind_ == Kind::kArray; }

  bool flag() const { return as(Kind::kBool).integer_ != 0; }
  int64_t integer() const { return as(Kind::kInteger).integer_; }
  const std::string& string() const { return as(Kind::kString).string_; }
  std::span<const JsonValue> items() const { return as(Kind::kArray).items_; }
  std::vector<int64_t> integers() const;
  const JsonValue& item(int64_t index) const;

  std::span<const JsonValue> members() const { return as(Kind::kObject).items_; }
  // The name of a member.
  const std::string& key() const { return key_; }
  // Null if there is no such member.
  const JsonValue* find(std::string_view key) const;
  const JsonValue& at(std::string_view key) const;

 private:
  class Parser;

  const JsonValue& as(Kind kind) const;

  Kind kind_ = Kind::kNull;
  int64_t integer_ = 0;
  std::string string_;
  std::string key_;
  std::vector<JsonValue> items_;
};

}  // namespace tensorlane
