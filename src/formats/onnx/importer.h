#pragma once

#include "formats/format.h"

namespace tensorlane::onnx {

extern const Format kFormat;

}  // namespace tensorlane::onnx
