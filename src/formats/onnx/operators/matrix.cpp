#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family matrix_operators() { return {}; }

}  // namespace tensorlane::onnx
