#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family slicing_operators() { return {}; }

}  // namespace tensorlane::onnx
