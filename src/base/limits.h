// What a model may ask for. docs/limits.md states these to users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tensorlane {

inline constexpr size_t kMaxRank = 8;
// With this limit, sizes, offsets and their sums fit in the 32 bits that wasm has.
inline constexpr int64_t kMaxTensorBytes = INT32_MAX;
inline constexpr int kMaxCallDepth = 32;
// The most calls in one run. Each iteration of a loop calls its condition and its body.
inline constexpr size_t kMaxCalls = (size_t{1} << 21) + 1;
// The most operators in a file, and in one stage with those of the subgraphs that are lowered into it.
inline constexpr size_t kMaxOperators = size_t{1} << 17;
// The most nodes in one graph. An operator may be lowered to several.
inline constexpr size_t kMaxNodes = size_t{1} << 20;
inline constexpr size_t kMaxSignatures = 1024;
// The most inputs and outputs over all signatures.
inline constexpr size_t kMaxPorts = size_t{1} << 16;
// These limit one run's outputs, which JavaScript copies.
inline constexpr uint64_t kMaxOutputBytes = UINT32_MAX;
inline constexpr size_t kMaxOutputStrings = size_t{1} << 22;
// This limits the strings that one table holds, and a model's description.
inline constexpr size_t kMaxTextBytes = size_t{128} << 20;
// These limit the work of a load and of a run: see base/budget.h.
inline constexpr double kMaxLoadSteps = 0x1p32;
inline constexpr double kMaxRunSteps = 0x1p42;
inline constexpr double kMaxPlainRunSteps = 0x1p34;

}  // namespace tensorlane
