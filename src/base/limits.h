// What a model may ask for. docs/api.md states these to users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tensorlane {

inline constexpr size_t kMaxRank = 8;
// Sizes, offsets and their sums then fit in the 32 bits that wasm has.
inline constexpr int64_t kMaxTensorBytes = INT32_MAX;
inline constexpr int kMaxCallDepth = 32;

}  // namespace tensorlane
