#include "base/json.h"

#include <cstring>

#include "base/bytes.h"
#include "base/json_value.h"
#include "codecs.h"

namespace tensorlane::fuzz {
namespace {

using Kind = Tree::Kind;

constexpr std::string_view kRecipeMark = "TLGR";

size_t aligned(size_t size) { return (size + Bytes::kAlignment - 1) / Bytes::kAlignment * Bytes::kAlignment; }

Tree tree_of(const JsonValue& value, const std::string& key) {
  Tree tree{.key = key};
  switch (value.kind()) {
    using enum JsonValue::Kind;
    case kNull: return tree;
    case kBool: return {Kind::kFlag, key, value.flag() ? 1 : 0};
    case kInteger: return {Kind::kInteger, key, value.integer()};
    case kString: return {.kind = Kind::kText, .key = key, .text = value.string()};
    case kArray:
      tree.kind = Kind::kList;
      for (const JsonValue& item : value.items()) tree.items.push_back(tree_of(item, key));
      return tree;
    case kObject:
      tree.kind = Kind::kRecord;
      for (const JsonValue& member : value.members()) tree.items.push_back(tree_of(member, member.key()));
  }
  return tree;
}

Json json_of(const Tree& tree) {
  Json json = tree.kind == Kind::kList ? Json::array() : Json::object();
  switch (tree.kind) {
    case Kind::kNull: return {};
    case Kind::kFlag: return tree.integer != 0;
    case Kind::kReal:
    case Kind::kInteger: return tree.integer;
    case Kind::kText: return tree.text;
    case Kind::kList:
      for (const Tree& item : tree.items) json.push(json_of(item));
      break;
    case Kind::kRecord:
      for (const Tree& item : tree.items) json.set(item.key, json_of(item));
  }
  return json;
}

}  // namespace

Tree read_json(std::string_view file) {
  if (file.size() < 8 || file.substr(4, 4) != kRecipeMark)
    return {.kind = Kind::kRecord, .items = {tree_of(JsonValue::parse(file), "json")}};
  uint32_t length = 0;
  std::memcpy(&length, file.data(), sizeof length);
  const std::string_view json = file.substr(8, length);
  const std::string data(file.substr(std::min(aligned(8 + json.size()), file.size())));
  return {.kind = Kind::kRecord,
          .items = {tree_of(JsonValue::parse(json), "json"), {.kind = Kind::kText, .key = "data", .text = data}}};
}

std::string write_json(const Tree& tree) {
  std::string json = json_of(tree["json"]).str();
  if (tree["data"].kind == Kind::kNull) return json;
  const auto length = static_cast<uint32_t>(json.size());
  std::string file = text(std::string_view(reinterpret_cast<const char*>(&length), sizeof length), kRecipeMark, json);
  file.resize(aligned(file.size()));
  return file + tree["data"].text;
}

}  // namespace tensorlane::fuzz
