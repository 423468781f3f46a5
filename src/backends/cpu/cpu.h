// The CPU backend: a list of kernels over one planned arena. Kernels are our own, XNNPACK's, or reference ones.
#pragma once

#include <memory>

#include "backends/backend.h"

namespace tensorlane::cpu {

// In wasm, a worker must already be loaded for each thread but one. `hoists_loads` says whether the engine needs
// what simd::keep_tiles_low describes.
std::unique_ptr<Backend> make_backend(size_t threads, bool hoists_loads);

}  // namespace tensorlane::cpu
