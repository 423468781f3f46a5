#include "base/profile.h"

namespace tensorlane {

void Timed::begin(const std::string& label, const char* kind, double work) {
  active_profile->entries.push_back({label, kind, work});
  entry_ = active_profile->entries.size() - 1;
  start_ = active_profile->clock() - active_profile->ms;
}

void Timed::end() const {
  const double own = active_profile->clock() - active_profile->ms - start_;
  active_profile->entries[entry_].ms = own;
  active_profile->ms += own;
}

}  // namespace tensorlane
