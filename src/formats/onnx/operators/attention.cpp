#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family attention_operators() { return {}; }

}  // namespace tensorlane::onnx
