// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __asan_default_options() {
  return
      // Only some of the module's objects annotate their vectors.
      "detect_container_overflow=0:"
      // Running out of memory stays an error.
      "allocator_may_return_null=1:quarantine_size_mb=32:"
      // A stack for each allocation is slow. That of a fault is in the `cause` of the error that it gives.
      "malloc_context_size=0:symbolize=0:abort_on_error=1";
}
