#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family normalization_operators() { return {}; }

}  // namespace tensorlane::onnx
