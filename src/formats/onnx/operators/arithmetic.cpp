#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family arithmetic_operators() { return {}; }

}  // namespace tensorlane::onnx
