#include "base/error.h"

namespace tensorlane {

std::string_view name_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::kMalformedModel:
    case ErrorCode::kInvalidModel: return "invalid-model";
    case ErrorCode::kUnsupportedOperator: return "unsupported-operator";
    case ErrorCode::kInvalidInput: return "invalid-input";
    case ErrorCode::kLimitExceeded: return "limit-exceeded";
    case ErrorCode::kOutOfMemory: return "out-of-memory";
    case ErrorCode::kBackendFailed: break;
  }
  return "backend-failed";
}

void throw_error(ErrorCode code, std::initializer_list<Piece> message) {
  constexpr size_t kLongest = 1 << 16;
  const std::string whole = join(message);
  throw Error(code, whole.substr(0, kLongest));
}

}  // namespace tensorlane
