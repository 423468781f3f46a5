#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family loss_operators() { return {}; }

}  // namespace tensorlane::onnx
