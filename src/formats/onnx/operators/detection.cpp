#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family detection_operators() { return {}; }

}  // namespace tensorlane::onnx
