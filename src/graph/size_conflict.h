#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

#include "base/error.h"

namespace tensorlane {

// Two sizes that had to be equal were not. If they stay the same when the inputs' sizes change, the file is at fault.
class SizeConflict : public Error {
 public:
  SizeConflict(int64_t a, int64_t b, std::string message)
      : Error(ErrorCode::kInvalidModel, std::move(message)), sizes{a, b} {}

  std::array<int64_t, 2> sizes;
};

[[noreturn]] void throw_size_conflict(int64_t a, int64_t b, std::initializer_list<Piece> message);

// Throws as `invalid` does, for the sizes `a` and `b`.
template <class... Parts>
[[noreturn]] void sizes_conflict(int64_t a, int64_t b, const Parts&... message) {
  throw_size_conflict(a, b, {Piece(message)...});
}

}  // namespace tensorlane
