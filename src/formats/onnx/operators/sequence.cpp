#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family sequence_operators() { return {}; }

}  // namespace tensorlane::onnx
