#pragma once

#include <new>
#include <stdexcept>

#include "base/error.h"

namespace tensorlane {

// Gives what `body` does, or else what `on_failure` makes of the code and the message. An exception that reached
// JavaScript would have no message, and would leak the stack that it unwound.
template <class Body, class OnFailure>
auto catching(Body body, OnFailure on_failure) {
  try {
    return body();
  } catch (const Error& error) {
    return on_failure(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return on_failure(ErrorCode::kOutOfMemory, "WebAssembly is out of memory");
  } catch (const std::length_error&) {
    return on_failure(ErrorCode::kOutOfMemory, "WebAssembly is out of memory");
  } catch (const std::exception& error) {
    return on_failure(ErrorCode::kBackendFailed, error.what());
  }
}

}  // namespace tensorlane
