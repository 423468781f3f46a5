#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family contrib_attention_operators() { return {}; }

}  // namespace tensorlane::onnx
