// A safetensors file is the length of its header in eight bytes, the header, which is JSON, and then the tensors' data.
// Only the header comes here, so that a file's weights need not all pass through wasm memory.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/json.h"

namespace tensorlane::safetensors {

// Lists each tensor as `{ name, dtype, shape, start, end }`, with offsets into the data.
// Throws unless they cover all `data_size` bytes of it, each once.
Json read_header(std::string_view header, int64_t data_size);

}  // namespace tensorlane::safetensors
