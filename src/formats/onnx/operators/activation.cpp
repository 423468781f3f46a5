#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family activation_operators() { return {}; }

}  // namespace tensorlane::onnx
