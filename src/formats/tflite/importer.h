#pragma once

#include "formats/format.h"

namespace tensorlane::tflite {

// It also takes Circle files.
extern const Format kFormat;

}  // namespace tensorlane::tflite
