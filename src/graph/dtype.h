#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tensorlane {

// A 4-bit integer takes a whole byte. A string is the 32-bit number that a StringTable gave it.
enum class DType : uint8_t {
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kInt4,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint4,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kBool,
  kString,
  kComplex64,
  kComplex128,
};

constexpr bool is_float(DType dtype) { return dtype <= DType::kFloat64; }
constexpr bool is_half(DType dtype) { return dtype <= DType::kBFloat16; }
constexpr bool is_integer(DType dtype) { return dtype >= DType::kInt4 && dtype <= DType::kUint64; }
constexpr bool is_complex(DType dtype) { return dtype >= DType::kComplex64; }

std::string_view name_of(DType dtype);
// Throws if there is no type of that name.
DType dtype_named(std::string_view name);
size_t size_of(DType dtype);

struct IntegerRange {
  int64_t min;
  int64_t max;

  bool operator==(const IntegerRange&) const = default;
};

// Gives the range of an integer type or of bool. That of uint64 stops at the largest int64.
IntegerRange range_of(DType dtype);

inline void append(std::string& out, DType dtype) { out += name_of(dtype); }

}  // namespace tensorlane
