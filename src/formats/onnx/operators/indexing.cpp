#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

Family indexing_operators() { return {}; }

}  // namespace tensorlane::onnx
