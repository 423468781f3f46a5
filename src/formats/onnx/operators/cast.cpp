#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family cast_operators() { return {}; }

}  // namespace tensorlane::onnx
