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
inline constexpr size_t kMaxCalls = (size_t{1} << 21) + 1;
// In a file, and in one stage with those of the subgraphs that are lowered into it.
inline constexpr size_t kMaxOperators = size_t{1} << 17;
// In one graph. An operator may be lowered to several.
inline constexpr size_t kMaxNodes = size_t{1} << 20;
inline constexpr size_t kMaxSignatures = 1024;
// The inputs and outputs of all signatures.
inline constexpr size_t kMaxPorts = size_t{1} << 16;
// Of one run's outputs, which JavaScript copies.
inline constexpr uint64_t kMaxOutputBytes = UINT32_MAX;
inline constexpr size_t kMaxOutputStrings = size_t{1} << 22;
// Of the strings that one table holds, and of a description.
inline constexpr size_t kMaxTextBytes = size_t{128} << 20;
// See base/budget.h.
inline constexpr double kMaxLoadSteps = 0x1p32;
inline constexpr double kMaxRunSteps = 0x1p42;
inline constexpr double kMaxPlainRunSteps = 0x1p34;

}  // namespace tensorlane
