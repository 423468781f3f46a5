#pragma once

#include <set>
#include <string>

#include "base/error.h"
#include "base/json.h"

namespace tensorlane::tosa {

// The list of what prevents an export.
class Obstacles {
 public:
  // Adds an obstacle once. An operator of the model can be many nodes, which may all fail alike.
  void add(const std::string& place, const std::string& reason) {
    const Json entry = Json::object({{"operator", place}, {"reason", reason}});
    if (seen_.insert(entry.str()).second) list_.push(entry);
  }

  // Calls `work`. If that throws `unsupported`, the error becomes an obstacle.
  template <class Work>
  void attempt(const std::string& place, Work work) {
    try {
      work();
    } catch (Error& error) {
      if (error.code() == ErrorCode::kUnsupportedOperator) return add(place, error.what());
      error.locate(place);
      throw;
    }
  }

  bool empty() const { return seen_.empty(); }
  // The list, in the form of `TosaObstacle[]` in js/entries/tosa/types.ts.
  const Json& json() const { return list_; }

 private:
  std::set<std::string> seen_;
  Json list_ = Json::array();
};

}  // namespace tensorlane::tosa
