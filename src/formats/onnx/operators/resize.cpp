#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family resize_operators() { return {}; }

}  // namespace tensorlane::onnx
