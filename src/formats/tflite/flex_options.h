#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/bytes.h"
#include "graph/shape.h"

namespace tensorlane::tflite {

// The options of a custom operator, when they are a FlexBuffers map. A missing one without a default is an error.
class FlexOptions {
 public:
  explicit FlexOptions(std::span<const uint8_t> stored);

  double number(const char* name, std::optional<double> otherwise = {}) const;
  // Throws unless the value is within the limits.
  int32_t integer(const char* name, int32_t least = 0, int32_t most = INT32_MAX,
                  std::optional<double> otherwise = {}) const;
  bool flag(const char* name) const { return number(name, 0) != 0; }
  Ints integers(const char* name) const;
  // A Flex operator's options are no map, but a list of its name and TensorFlow's NodeDef. This gives an attribute from
  // that which is an integer or a bool.
  int64_t attribute(std::string_view name, int64_t otherwise) const;

 private:
  Bytes bytes_;
};

}  // namespace tensorlane::tflite
