#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family quantization_operators() { return {}; }

}  // namespace tensorlane::onnx
