#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family pooling_operators() { return {}; }

}  // namespace tensorlane::onnx
