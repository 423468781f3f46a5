// Adds up the time of each kernel while a benchmark asks for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace tensorlane {

struct Profile {
  struct Entry {
    std::string label;
    const char* kind;
    double work;
    double ms = 0;
  };

  // It gives milliseconds.
  double (*clock)();
  // There is one for each call of a kernel.
  std::vector<Entry> entries{};
  // The time of all the entries.
  double ms = 0;
};

// All the models of an instance share it. It is null unless kernels are being timed.
inline Profile* active_profile = nullptr;

// Times a kernel for as long as it lives. The time of any other that runs within it is left out.
class Timed {
 public:
  Timed(const std::string& label, const char* kind, double work) {
    if (active_profile != nullptr) begin(label, kind, work);
  }
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() {
    if (entry_ != SIZE_MAX) end();
  }

 private:
  void begin(const std::string& label, const char* kind, double work);
  void end() const;

  size_t entry_ = SIZE_MAX;
  double start_ = 0;
};

}  // namespace tensorlane
