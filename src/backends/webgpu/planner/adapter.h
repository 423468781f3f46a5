#pragma once

#include <cstdint>

namespace tensorlane::webgpu {

// What a GPU offers. The defaults are the specification's. No shader needs more than the default of any other limit.
struct Adapter {
  int64_t max_binding_bytes = int64_t{1} << 27;
  int64_t max_buffer_bytes = int64_t{1} << 28;
  int64_t max_storage_buffers = 8;
  bool has_subgroups = false;
  bool has_packed_dot = false;
};

}  // namespace tensorlane::webgpu
