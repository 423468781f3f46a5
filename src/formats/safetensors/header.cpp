#include "formats/safetensors/header.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/json_value.h"
#include "graph/tensor_type.h"

namespace tensorlane::safetensors {
namespace {

using enum DType;

// About 100,000 tensors.
constexpr size_t kMostValues = 1 << 20;

constexpr auto kTypes = std::to_array<std::pair<std::string_view, DType>>({
    {"BOOL", kBool},
    {"U8", kUint8},
    {"I8", kInt8},
    {"U16", kUint16},
    {"I16", kInt16},
    {"U32", kUint32},
    {"I32", kInt32},
    {"U64", kUint64},
    {"I64", kInt64},
    {"F16", kFloat16},
    {"BF16", kBFloat16},
    {"F32", kFloat32},
    {"F64", kFloat64},
    {"C64", kComplex64},
});

DType dtype_of(std::string_view name) {
  const auto found = std::ranges::find(kTypes, name, &std::pair<std::string_view, DType>::first);
  if (found == kTypes.end()) unsupported("the dtype ", quote(name), " is not supported");
  return found->second;
}

using Range = std::pair<int64_t, int64_t>;

Range range_of(const JsonValue& entry, const TensorType& type) {
  const Ints offsets = entry.at("data_offsets").integers();
  if (offsets.size() != 2 || offsets[0] < 0 || offsets[1] < offsets[0]) invalid("its offsets cannot be ", offsets);
  if (std::cmp_not_equal(offsets[1] - offsets[0], type.byte_size()))
    invalid(type, " needs ", type.byte_size(), " bytes, not ", offsets[1] - offsets[0]);
  return {offsets[0], offsets[1]};
}

void require_tiling(const std::multimap<Range, std::string_view>& ranges, int64_t data_size) {
  int64_t end = 0;
  for (const auto& [range, name] : ranges) {
    if (range.first < end) invalid("the tensor ", quote(name), " overlaps the one before it");
    if (range.first > end) invalid("there is a gap of ", range.first - end, " bytes before the tensor ", quote(name));
    end = range.second;
  }
  if (end > data_size) invalid("the file is cut off: it has ", data_size, " of its tensors' ", end, " bytes");
  if (end < data_size) invalid("there is a gap of ", data_size - end, " bytes after the last tensor");
}

}  // namespace

Json read_header(std::string_view header, int64_t data_size) {
  const JsonValue entries = JsonValue::parse(header, kMostValues);
  Json tensors = Json::array();
  std::set<std::string_view> names;
  std::multimap<Range, std::string_view> ranges;
  for (const JsonValue& entry : entries.members()) {
    const std::string& name = entry.key();
    if (!names.insert(name).second) invalid("two tensors are named ", quote(name));
    if (name == "__metadata__") continue;
    located(text("the tensor ", quote(name)), [&] {
      const TensorType type{dtype_of(entry.at("dtype").string()), entry.at("shape").integers()};
      const Range range = range_of(entry, type);
      ranges.emplace(range, name);
      tensors.push(Json::object({{"name", name},
                                 {"dtype", name_of(type.dtype())},
                                 {"shape", type.shape},
                                 {"start", range.first},
                                 {"end", range.second}}));
    });
  }
  require_tiling(ranges, data_size);
  return tensors;
}

}  // namespace tensorlane::safetensors
