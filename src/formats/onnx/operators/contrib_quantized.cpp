#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family contrib_quantized_operators() { return {}; }

}  // namespace tensorlane::onnx
