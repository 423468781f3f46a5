#include "graph/dtype.h"

#include <array>

namespace tensorlane {
namespace {

struct Traits {
  std::string_view name;
  size_t size;
  IntegerRange range{};
};

// In the order of DType.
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
size_t size_of(DType dtype) { return traits(dtype).size; }
IntegerRange range_of(DType dtype) { return traits(dtype).range; }

}  // namespace tensorlane
