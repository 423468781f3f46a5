#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family signal_operators() { return {}; }

}  // namespace tensorlane::onnx
