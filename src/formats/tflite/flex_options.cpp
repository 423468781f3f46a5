#include "formats/tflite/flex_options.h"

#include <flatbuffers/flexbuffers.h>

#include <array>
#include <cmath>

#include "base/budget.h"
#include "base/error.h"
#include "base/protobuf.h"

namespace tensorlane::tflite {
namespace {

flexbuffers::Reference member(const Bytes& bytes, const char* name) {
  return flexbuffers::GetRoot(bytes.as<uint8_t>().data(), bytes.size()).AsMap()[name];
}

// FlexBuffers would also parse a string as a number. With its code inlined here, that case goes, and strtod is not
// linked.
[[gnu::flatten]] double number_in(flexbuffers::Reference value) { return value.IsString() ? NAN : value.AsDouble(); }

}  // namespace

// The copy is aligned, as the reader expects.
FlexOptions::FlexOptions(std::span<const uint8_t> stored) : bytes_(Bytes::copy_of(stored.data(), stored.size())) {
  // The verifier may scan the same bytes for each of many keys.
  const auto size = static_cast<double>(stored.size());
  charge_work(size + size * size / 64);
  std::vector<uint8_t> visited;
  if (!flexbuffers::VerifyBuffer(bytes_.as<uint8_t>().data(), bytes_.size(), &visited))
    malformed("its options are damaged");
}

double FlexOptions::number(const char* name, std::optional<double> otherwise) const {
  const flexbuffers::Reference value = member(bytes_, name);
  if (value.IsNumeric() || value.IsBool()) return number_in(value);
  if (!value.IsNull() || !otherwise) malformed("its option ", name, " must be a number");
  return *otherwise;
}

int32_t FlexOptions::integer(const char* name, int32_t least, int32_t most, std::optional<double> otherwise) const {
  const double value = number(name, otherwise);
  if (std::isnan(value) || value < least || value > most)
    malformed("its option ", name, " is ", value, ", not from ", least, " to ", most);
  return static_cast<int32_t>(value);
}

Ints FlexOptions::integers(const char* name) const {
  const flexbuffers::TypedVector list = member(bytes_, name).AsTypedVector();
  Ints values;
  for (size_t i = 0; i < list.size() && list[i].IsIntOrUint(); ++i) values.push_back(list[i].AsInt64());
  if (values.empty()) malformed("its option ", name, " must list integers");
  return values;
}

int64_t FlexOptions::attribute(std::string_view name, int64_t otherwise) const {
  // The numbers of the fields of a NodeDef, of an entry in its map of attributes, and of that entry's value.
  enum Field : uint8_t { kAttribute = 5, kKey = 1, kValue = 2, kInteger = 3, kBool = 5 };
  const flexbuffers::Reference stored = flexbuffers::GetRoot(bytes_.as<uint8_t>().data(), bytes_.size()).AsVector()[1];
  if (!stored.IsString()) malformed("its options are damaged");
  Fields node({stored.AsString().c_str(), stored.AsString().size()});
  while (const uint32_t in_node = node.next()) {
    if (in_node != kAttribute) continue;
    std::array<std::string_view, 3> parts;
    Fields entry(node.bytes());
    while (const uint32_t in_entry = entry.next()) {
      if (in_entry <= kValue) parts[in_entry] = entry.bytes();
    }
    if (parts[kKey] != name) continue;
    Fields value(parts[kValue]);
    const uint32_t kind = value.next();
    if (kind != kInteger && kind != kBool) malformed("its attribute ", name, " must be a number");
    return value.integer();
  }
  return otherwise;
}

}  // namespace tensorlane::tflite
