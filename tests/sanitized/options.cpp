// Only some of the module's objects annotate their vectors, and running out of memory must stay an error.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __asan_default_options() {
  return "detect_container_overflow=0:allocator_may_return_null=1:quarantine_size_mb=32";
}
