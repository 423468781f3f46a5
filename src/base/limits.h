// What a model may ask for. docs/limits.md states these to users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tensorlane {

inline constexpr size_t kMaxRank = 8;
// Sizes, offsets and their sums then fit in the 32 bits that wasm has.
inline constexpr int64_t kMaxTensorBytes = INT32_MAX;
inline constexpr int kMaxCallDepth = 32;
// In one run. Each iteration of a loop calls its condition and its body.
inline constexpr size_t kMaxCalls = size_t{1} << 21;
// In one stage, with those of the subgraphs that are lowered into it.
inline constexpr size_t kMaxOperators = size_t{1} << 17;

}  // namespace tensorlane
