#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family random_operators() { return {}; }

}  // namespace tensorlane::onnx
