#include "formats/external_files.h"

#include <algorithm>

#include "base/error.h"

namespace tensorlane {

const std::vector<std::string>& ExternalFiles::list(const Bytes& model) {
  *this = {};
  const Format& format = format_of(model);
  if (format.external_files != nullptr) names_ = format.external_files(model);
  if (names_.size() > kMostFiles)
    fail(ErrorCode::kLimitExceeded, "The model is over the limit of ", kMostFiles, " files of external data");
  if (std::ranges::any_of(names_, [](const std::string& name) { return name.size() > kLongestName; }))
    fail(ErrorCode::kLimitExceeded, "The name of a file of external data is over the limit of ", kLongestName,
         " bytes");
  return names_;
}

}  // namespace tensorlane
