// The ZIP or ZIP64 archive that TFLite's tools append to a model, for its labels and other files.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace tensorlane::tflite {

struct PackedFile {
  // Both are parts of the model's file.
  std::string_view name;
  std::string_view packed;
  // JavaScript inflates it then, and checks the two below.
  bool is_deflated;
  uint32_t size;
  uint32_t checksum;
};

// `is_expected` says that the metadata refers to a file, so that an archive without an end must have been cut off.
std::vector<PackedFile> list_archive(std::string_view model, bool is_expected);

}  // namespace tensorlane::tflite
