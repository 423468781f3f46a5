#pragma once

#include <cstdint>
#include <string_view>

namespace tensorlane {

// Computes FarmHash's Fingerprint64 of a key, which must have at least 4 bytes.
uint64_t fingerprint(std::string_view key);

}  // namespace tensorlane
