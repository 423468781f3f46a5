#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family shape_operators() { return {}; }

}  // namespace tensorlane::onnx
