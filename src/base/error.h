#pragma once

#include <exception>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "base/text.h"

namespace tensorlane {

enum class ErrorCode : uint8_t {
  kInvalidModel,
  kUnsupportedOperator,
  kInvalidInput,
  kBackendFailed,
  kLimitExceeded,
  kOutOfMemory,
};

// The code as the public API spells it.
std::string_view name_of(ErrorCode code);

class Error : public std::exception {
 public:
  Error(ErrorCode code, std::string message) : code_(code), message_(std::move(message)) {}

  ErrorCode code() const { return code_; }
  const char* what() const noexcept override { return message_.c_str(); }

  // Says where the error happened. Call it in a handler that rethrows.
  void locate(std::string_view place) { message_ = text(place, ": ", message_); }

 private:
  ErrorCode code_;
  std::string message_;
};

[[noreturn]] void throw_error(ErrorCode code, std::initializer_list<Piece> message);

template <class... Parts>
[[noreturn]] void fail(ErrorCode code, const Parts&... message) {
  throw_error(code, {Piece(message)...});
}

// Calls `work`, and has any error that it throws say where it happened.
template <class Work>
void located(std::string_view place, Work work) {
  try {
    work();
  } catch (Error& error) {
    error.locate(place);
    throw;
  }
}

// The model breaks a rule of its format.
template <class... Parts>
[[noreturn]] void invalid(const Parts&... message) {
  fail(ErrorCode::kInvalidModel, message...);
}

// The model may be valid, but we cannot run it.
template <class... Parts>
[[noreturn]] void unsupported(const Parts&... message) {
  fail(ErrorCode::kUnsupportedOperator, message...);
}

// The data of this run cannot be computed with, as with an index out of range.
template <class... Parts>
[[noreturn]] void bad_input(const Parts&... message) {
  fail(ErrorCode::kInvalidInput, message...);
}

}  // namespace tensorlane
