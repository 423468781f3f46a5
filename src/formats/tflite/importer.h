#pragma once

#include "formats/format.h"

namespace tensorlane::tflite {

// This format also covers Circle files.
extern const Format kFormat;

}  // namespace tensorlane::tflite
