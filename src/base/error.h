#pragma once

#include <exception>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "base/text.h"

namespace tensorlane {

enum class ErrorCode : uint8_t {
  // The file is at fault whatever the inputs are. Users see it as "invalid-model".
  kMalformedModel,
  // A size or a value does not fit. `Error::blame` decides between these two, by where that came from.
  kInvalidModel,
  kInvalidInput,
  kUnsupportedOperator,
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
  // Says whether the sizes or values that did not fit came from a run's inputs, or from the file alone.
  void blame(bool is_from_input) {
    if (code_ != ErrorCode::kInvalidModel && code_ != ErrorCode::kInvalidInput) return;
    code_ = is_from_input ? ErrorCode::kInvalidInput : ErrorCode::kMalformedModel;
  }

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

// Calls `work`, and blames any error that it throws as `is_from_input` then says.
template <class Work>
auto blamed(const bool& is_from_input, Work work) {
  try {
    return work();
  } catch (Error& error) {
    error.blame(is_from_input);
    throw;
  }
}

// The model breaks a rule of its format in a way that no input could cause or mend, as with a wrong element type.
template <class... Parts>
[[noreturn]] void malformed(const Parts&... message) {
  fail(ErrorCode::kMalformedModel, message...);
}

// The model breaks a rule of its format, unless the sizes or values concerned came from a run's inputs.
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
