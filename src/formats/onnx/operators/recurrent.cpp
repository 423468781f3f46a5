#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family recurrent_operators() { return {}; }

}  // namespace tensorlane::onnx
