#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family ranking_operators() { return {}; }

}  // namespace tensorlane::onnx
