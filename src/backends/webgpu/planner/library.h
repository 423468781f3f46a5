// The functions that shaders may call, where WGSL has none or allows its own too much error.
#pragma once

#include <string>
#include <string_view>

namespace tensorlane::webgpu {

// Gives the definitions that `code` needs.
std::string functions_called_by(std::string_view code);

}  // namespace tensorlane::webgpu
