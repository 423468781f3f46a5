#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family filling_operators() { return {}; }

}  // namespace tensorlane::onnx
