#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formats/format.h"

namespace tensorlane {

// Collects the files in which a model keeps its weights. JavaScript fetches them, in the order of their names.
class ExternalFiles {
 public:
  static constexpr size_t kMostFiles = 4096;
  static constexpr size_t kLongestName = 1024;

  // Starts afresh, and gives the names that the model has for its files. They are its own text, and may be any path.
  // It throws if memory has no room for them all, so that none is fetched in vain.
  std::vector<std::string> list(const Bytes& model);
  // The size that the model expects of the next file, if there is one.
  std::optional<size_t> next_size() const;
  // Takes the file that has the next name.
  void add(Bytes file) { data_[files_.at(data_.size()).name] = std::move(file); }
  const ExternalData& data() const { return data_; }

 private:
  std::vector<ExternalFile> files_;
  ExternalData data_;
};

}  // namespace tensorlane
