// Integer arithmetic that wraps around, as hardware does. Signed overflow would be undefined.
#pragma once

#include <cstdint>

namespace tensorlane {

inline int64_t wrapping_add(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

inline int64_t wrapping_mul(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

inline int64_t wrapping_sub(int64_t a, int64_t b) { return wrapping_add(a, wrapping_mul(b, -1)); }

}  // namespace tensorlane
