#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family reduction_operators() { return {}; }

}  // namespace tensorlane::onnx
