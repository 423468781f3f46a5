// The CPU backend: a list of kernels over one planned arena. Kernels are XNNPACK's, our own, or reference ones.
#pragma once

#include <memory>

#include "backends/backend.h"

namespace tensorlane::cpu {

// In wasm, a worker must already be loaded for each thread but one.
std::unique_ptr<Backend> make_backend(size_t threads);

}  // namespace tensorlane::cpu
