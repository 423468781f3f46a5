// The integer arithmetic of TFLite's reference kernels, bit for bit. Where TFLite's runtimes differ, docs/integers.md
// says which one this follows.
//
// Which factors are computed in float32 and which in double is part of that arithmetic.
#pragma once

#include <optional>

#include "backends/reference/kernels.h"
#include "numerics/fixed_point.h"

namespace tensorlane::reference {

// A node's results, less their zero point and not yet clamped. It is empty if TFLite has no integer kernel for the
// node.
using Steps = std::optional<Ints>;

inline int32_t narrowed(int64_t x) { return static_cast<int32_t>(FixedMath(32).saturate(x)); }

// unary.cpp
Steps emulate(const Unary& unary, const KernelCall& call);
Steps emulate(const Convert& convert, const KernelCall& call);

// binary.cpp
Steps emulate(const Binary& binary, const KernelCall& call);

// aggregation.cpp
Steps emulate(const Pool2d& pool, const KernelCall& call);
Steps emulate(const Resize& resize, const KernelCall& call);
Steps emulate(const Softmax& softmax, const KernelCall& call);
Steps emulate(const Reduce& reduce, const KernelCall& call);

}  // namespace tensorlane::reference
