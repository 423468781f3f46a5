#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family contrib_fused_operators() { return {}; }

}  // namespace tensorlane::onnx
