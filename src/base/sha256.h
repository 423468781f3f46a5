#pragma once

#include <string>
#include <string_view>

namespace tensorlane {

// Gives the 32 bytes of the SHA-256 digest. A weaker hash would let a crafted file give two weights one name.
std::string sha256(std::string_view message);

}  // namespace tensorlane
