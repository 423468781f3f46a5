#include "graph/dtype.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace tensorlane {
namespace {

struct Traits {
  std::string_view name;
  size_t size;
  IntegerRange range{};
};

// The rows are in the order of DType.
constexpr auto kTraits = std::to_array<Traits>({
    {"float16", 2},
    {"bfloat16", 2},
    {"float32", 4},
    {"float64", 8},
    {"int4", 1, {-8, 7}},
    {"int8", 1, {INT8_MIN, INT8_MAX}},
    {"int16", 2, {INT16_MIN, INT16_MAX}},
    {"int32", 4, {INT32_MIN, INT32_MAX}},
    {"int64", 8, {INT64_MIN, INT64_MAX}},
    {"uint4", 1, {0, 15}},
    {"uint8", 1, {0, UINT8_MAX}},
    {"uint16", 2, {0, UINT16_MAX}},
    {"uint32", 4, {0, UINT32_MAX}},
    {"uint64", 8, {0, INT64_MAX}},
    {"bool", 1, {0, 1}},
    {"string", 4},
    {"complex64", 8},
    {"complex128", 16},
});

const Traits& traits(DType dtype) { return kTraits[static_cast<size_t>(dtype)]; }

}  // namespace

std::string_view name_of(DType dtype) { return traits(dtype).name; }

DType dtype_named(std::string_view name) {
  const auto found = std::ranges::find(kTraits, name, &Traits::name);
  if (found == kTraits.end()) malformed("there is no type ", quote(name));
  return static_cast<DType>(found - kTraits.begin());
}

size_t size_of(DType dtype) { return traits(dtype).size; }
IntegerRange range_of(DType dtype) { return traits(dtype).range; }

}  // namespace tensorlane
